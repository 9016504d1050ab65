"""The home page and the dataset's pages in Chromium, with markup and SQL in every field."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from pipelines import flow
from pipelines.dataset import exclusions
from pipelines.dataset.schema import RecipeTable
from pipelines.features.audit.schema import AuditTable
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store import artifacts
from pipelines.store.kinds import Audit

HOSTILE = """<img src=x onerror=alert(1)>"' OR 1=1; -- {{7*7}} $(id) ?"""
FIELDS = ("category", "cuisine", "author", "license", "instructions", HOSTILE)


@pytest.fixture
def version(workspace, recipe_rows, save_table):
    rows = recipe_rows(range(60), minutes="1 hr") + recipe_rows(range(60, 64), minutes="20 mins", cuisine="Thai")
    rows[0] |= dict.fromkeys(FIELDS, HOSTILE) | {"title": f"Pie {HOSTILE}", "url": "javascript:alert(1)"}
    rows[0]["ingredients"] = ["2 ripe tomatoes, chopped", f"1 cup rice ({HOSTILE})"]
    rows[1]["image"] = 0
    rows.append({"id": "lost", "title": HOSTILE, "ingredients": ["1 egg"], "image": f"{HOSTILE}.jpg"})
    import_path(workspace, save_table(rows), ImportOptions(source=HOSTILE))
    return flow.build(workspace)


def stays_text(page):
    """No markup of the data's has become an element or a link, and a phone needs no sideways scrolling."""
    assert page.locator("img[src=x], [onerror], [href^=javascript]").count() == 0
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size({"width": 1280, "height": 800})


def ids_on(page, kind=".tile"):
    return [tile.get_attribute("data-id") for tile in page.locator(kind).all()]


def test_filters_count_live_in_the_address_and_give_their_where(version, serve, visit, cli):
    page = visit(serve())
    expect(page.locator("#next code")).to_have_text("dishlens run")
    stays_text(page)
    page.click("#dataset >> text=recipes")
    expect(page.locator(".tile")).to_have_count(50)
    expect(page.locator("[data-facet=minutes] a")).to_have_text(["15 to 30 4", "30 to 60 60"])
    page.click("[data-facet=minutes] >> text=30 to 60")
    page.click(".pager >> text=Next")
    expect(page.locator(".tile")).to_have_count(10)
    page.click("[data-facet=cuisine] a:has-text('onerror')")
    page.wait_for_url("**cuisine=**")
    page.keyboard.press("/")
    page.keyboard.type("PIE 1=1; $(id)\n")
    expect(page.locator("#where")).to_contain_text("PIE")
    again = visit(page.url)
    expect(again.locator(".tile > a")).to_contain_text(["1=1; -- {{7*7}}"])
    expect(again.locator("[data-facet] [aria-current]")).to_have_count(2)
    stays_text(again)
    printed = cli(*shlex.split(again.inner_text("#where"))[1:], "--json").stdout
    assert [json.loads(printed)["id"]] == ids_on(again)

    again.click(".tile > a")
    expect(again.locator("#lines tr:has-text('2 ripe tomatoes') a")).to_have_text("tomato")
    expect(again.locator("#columns")).to_contain_text("recipes.jsonl")
    expect(again.locator("#copies .tile > a")).to_have_text(["Dish 1"])
    expect(again.locator(".single .state")).to_be_hidden()
    again.wait_for_load_state()
    assert again.locator(".single img").evaluate("photo => photo.naturalWidth") == 96
    stays_text(again)
    again.click("#lines >> text=tomato >> nth=-1")
    expect(again.locator("#summary")).to_contain_text("1 of 64")
    again.click(".tabs >> text=Rejects")
    expect(again.locator(".choices a")).to_have_text(["photo_missing 1"])
    stays_text(again)


def test_keys_exclude_and_undo_and_a_build_shows_the_change(version, serve, visit, workspace):
    url = serve()
    page = visit(f"{url}/dataset")
    ids, press = ids_on(page), page.keyboard.press
    exclusions.exclude(workspace, ids[2:3], "an earlier reason")
    page.fill("#who", HOSTILE)
    for key in ("Enter", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "e"):
        press(key)
    expect(page.locator("#reason")).to_be_focused()
    page.keyboard.type(f"{HOSTILE}\n")
    expect(page.locator("#outcome")).to_have_text("Excluded 2 recipes.")
    assert ids_on(page, ".excluded") == ids[:3]
    page.keyboard.type("aeu")
    expect(page.locator("#outcome")).to_have_text("Undone for 47 recipes.")
    page.keyboard.type("ai")
    expect(page.locator("#outcome")).to_have_text("Included 3 recipes.")
    page.reload()
    press("u")
    expect(page.locator(".excluded")).to_have_count(3)
    in_force = exclusions.in_force(workspace)
    assert [(in_force[each].reason, len(in_force)) for each in ids[1:3]] == [(HOSTILE, 3), ("an earlier reason", 3)]
    assert in_force[ids[0]].who == HOSTILE

    page.click("#build")
    expect(page.locator("#summary")).to_contain_text("61 recipes")
    page.click(".tabs >> text=Changes")
    expect(page.locator("#summary")).to_contain_text("0 added, 3 removed")
    expect(page.locator("#changes")).to_contain_text(f"rejected as excluded: {HOSTILE}")
    stays_text(page)
    page.goto(f"{url}/dataset/rejects?reason=excluded")
    page.check(f"[data-id='{ids[2]}'] input")
    page.click("#include")
    expect(page.locator("#awaits-build")).to_be_visible()
    assert exclusions.in_force(workspace).keys() == {*ids[:2]}

    kept, copy = list(RecipeTable(version).id)[10:12]
    findings = [
        {"id": each, "title": HOSTILE, "flags": ["copy"], "copy_of": kept, "reason": HOSTILE} for each in (ids[0], copy)
    ]
    spec = artifacts.Spec(Audit, 0, {"dataset": version.key})
    artifacts.ensure(workspace, spec, lambda at: {"suspects": AuditTable(at).write(findings)}).make_current(workspace)
    page.click(".tabs >> text=Audit")
    expect(page.locator("#summary")).to_contain_text("1 suspect recipe, worst first. The audit is of an earlier")
    stays_text(page)
    page.wait_for_load_state()
    press("ArrowDown")
    press("Enter")
    expect(page.locator(".single .finding")).to_have_text(HOSTILE)
    assert kept in ids_on(page, "#copies .tile")
    page.wait_for_load_state()
    press("e")
    page.keyboard.type("a copy\n")
    expect(page.locator(".single .excluded")).to_be_visible()
    assert exclusions.in_force(workspace)[copy].reason == "a copy"


def test_an_empty_workspace_says_what_to_do(serve, visit):
    url = serve()
    page = visit(url)
    expect(page.locator("#next code")).to_have_text("dishlens import PATH")
    page.click("nav >> text=Dataset")
    expect(page.locator("main")).to_contain_text("no dataset yet")
    assert page.request.get(f"{url}/dataset/photos/%2E%2E/workspace.json").status == 404
