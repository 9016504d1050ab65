"""The curation pages in Chromium."""

import re
import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from dishlens.web.app import create_app
from pipelines.store.kinds import VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.view import open_view
from pipelines.vocabulary.stage import build_vocabulary
from pipelines.vocabulary.word_files import read_decisions
from tests.pantry import MARKUP, RECIPES, add_recipes, decide, statements

MORE = [["6 prawns", "30克奥尔良腌肉粉", "2 flurbles"], ["1 lb shrimp", "一半包菜", "粉", "菜", "佐维克土豆 1个"]]
TOKEN = "open sesame"


@pytest.fixture(scope="module")
def larder(tmp_path_factory):
    add_recipes(workspace := Workspace(tmp_path_factory.mktemp("larder")), RECIPES + MORE)
    build_vocabulary(workspace)
    return workspace


@pytest.fixture
def url(request, larder, workspace):
    """Served from a thread, which spares each test the start of a process."""
    shutil.copytree(larder.root, workspace.root, dirs_exist_ok=True)
    app = create_app(workspace, getattr(request, "param", None))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def reviewing(visit, url, who):
    page = visit(f"{url}/review")
    expect(page.locator("#into a")).to_have_text("honey")
    page.fill("#who", who)
    page.keyboard.press("Enter")
    return page


def press(page, keys):
    page.keyboard.type(keys)
    expect(page.locator("#saving")).not_to_have_text("Saving…")


def submit(page, button):
    with page.expect_navigation():
        button.click()


def ids(workspace):
    return {name: entry.id for name, entry in open_view(workspace).entries.items()}


def test_each_answer_shows_its_effect_first_and_the_place_outlasts_a_reload(url, visit, workspace):
    page = reviewing(visit, url, "Ann")
    expect(page.locator("#question")).to_have_text("Are these kinds of")
    for text in ("zorvik honey", "3 recipes", MARKUP):
        expect(page.locator("#doubts > li").first).to_contain_text(text)
    assert page.locator("main img").count() == 0
    expect(page.locator("#accept")).to_contain_text('"honey" takes over 4 recipes, and goes from 3 to 6.')
    expect(page.locator("#kind")).to_contain_text('counts as "honey" in 4 recipes. Allergens: unknown → none.')
    for width, height in ((375, 667), (1280, 720)):
        page.set_viewport_size({"width": width, "height": height})
        for part in ("#question", "#doubts", "#answers"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("Control+a")
    page.type("#who", "ra")
    page.keyboard.press("Enter")
    assert statements(workspace) == []

    page.keyboard.press("ArrowUp")
    expect(page.locator("#ignore")).to_contain_text("Left out of 2 recipes.")
    press(page, "xyt")
    page.keyboard.type("auberg")
    expect(page.locator("#names option").first).to_have_attribute("value", "eggplant")
    expect(page.locator("#accept")).to_contain_text("No recipe or word list has")
    page.keyboard.type("ine\n")
    expect(page.locator("#accept")).to_contain_text('"eggplant" takes over 2 recipes')
    press(page, "a")
    answered = ['ignore "quillan honey"', 'set parent of "zorvik honey" to "honey"']
    assert statements(workspace) == [*answered, 'merge "tarnok vinegar" into "eggplant"']
    assert {decision.who for decision in read_decisions(workspace)} == {page.input_value("#who")}

    page.select_option("#language", "zh")
    expect(page.locator("#queue li")).to_have_text(["咸肉1", "土豆1"])
    page.reload()
    expect(page.locator("#queue li")).to_have_text(["咸肉1", "土豆1"])
    press(page, "u")
    expect(page.locator("#into a")).to_have_text("vinegar")
    assert statements(workspace) == answered
    page.keyboard.type("j")
    place = page.inner_text("#into a")
    page.reload()
    expect(page.locator("#into a")).to_have_text(place)
    assert place != "vinegar"


def test_a_conflict_is_named_the_rest_is_saved_and_undo_takes_only_ones_own_last_answer(url, visit, workspace):
    ann, bo = reviewing(visit, url, "Ann"), reviewing(visit, url, "Bo")
    for page in (ann, bo):
        page.route("**/api/settled", lambda route: route.abort())  # Neither hears of the other in time.
    press(ann, "1")
    press(bo, "a")
    conflict = 'Ann has decided otherwise: keep "zorvik honey" apart from "honey", on line 3. The rest of your answer'
    expect(bo.locator(".notice")).to_contain_text(conflict)
    press(bo, "i")
    press(ann, "aiu")  # Both answers were his already, so her undo leaves them, and her first one too.
    expect(ann.locator(".notice")).to_have_text(re.compile("nothing was undone"))
    expect(ann.locator("#doubts .verdict")).to_have_text("Bo: a kind of vinegar")
    assert [(decision.who, decision.name) for decision in read_decisions(workspace)] == [
        ("Ann", "zorvik honey"),
        ("Bo", "quillan honey"),
        ("Bo", "tarnok vinegar"),
    ]
    press(bo, "uu")
    assert statements(workspace) == ['keep "zorvik honey" apart from "honey"']


def test_failed_answers_stay_marked_and_are_retried(url, visit, workspace):
    def lose_the_reply_about_honey(route):
        reply = route.fetch()
        return route.abort() if "honey" in route.request.post_data else route.fulfill(response=reply)

    page = reviewing(visit, url, "Ann")
    page.context.set_offline(True)
    page.keyboard.down("a")
    page.keyboard.down("a")  # Held down.
    page.keyboard.up("a")
    expect(page.locator("#into a")).to_have_text("vinegar")
    expect(page.locator("#saving")).to_contain_text("1 answer not saved")
    page.route("**/api/answers", lose_the_reply_about_honey)
    page.context.set_offline(False)
    page.keyboard.type("r")
    page.wait_for_function("() => JSON.parse(sessionStorage.answers)[1].saved")
    expect(page.locator("#saving")).to_contain_text("1 answer not saved")
    expect(page.locator("#queue .failed")).to_have_text("honeynot saved")
    page.unroute_all(behavior="wait")
    expect(page.locator("#saving")).to_have_text("All saved.")
    assert len(statements(workspace)) == 3
    press(page, "uu")
    assert statements(workspace) == []


def test_an_import_gives_a_hint_and_both_curators_work_on_during_the_rebuild(url, visit, workspace):
    ann, bo = reviewing(visit, url, "Ann"), reviewing(visit, url, "Bo")
    version = VocabularyVersion.require(workspace)
    add_recipes(workspace, [["2 snorkwort leeks"]] * 9, "later")
    expect(bo.locator("#rebuild-hint")).to_have_text("The recipes have changed since the last build.")
    with workspace.lock("vocabulary"):  # It stands for a long build.
        ann.click("#build")
        expect(bo.locator("progress")).to_be_visible()
        expect(bo.locator("#build")).to_be_disabled()
        press(ann, "a")
        press(bo, "j1")
        assert len(statements(workspace)) == 3
    expect(ann.locator("#queue")).to_contain_text("leek")
    expect(ann.locator("progress")).to_be_hidden()
    assert VocabularyVersion.require(workspace) != version
    press(ann, "u")
    expect(ann.locator("#doubts h3 a")).to_have_text(["zorvik honey", "quillan honey"])
    assert statements(workspace) == ['keep "tarnok vinegar" apart from "vinegar"']


def test_unmatched_names_are_decided_in_place_and_only_they_go(url, visit, workspace):
    lines = ["30克奥尔良腌肉粉", "一半包菜"]
    before = list(map(open_view(workspace).vocabulary.normalize, lines))
    page = visit(f"{url}/vocabulary?unmatched=true")
    coverage = page.inner_text("#coverage")
    for name in ("粉", "菜", "flurble"):
        row = page.locator(".unmatched > li").filter(has=page.get_by_role("link", name=name, exact=True))
        row.locator(".number").click()
        expect(row).to_contain_text("Left out of")
        row.get_by_text("Not an ingredient").click()
        expect(row.locator(".verdict")).to_contain_text("not an ingredient")
    row.get_by_text("Undo").click()
    expect(row.locator(".verdict")).to_be_empty()
    assert statements(workspace) == ['ignore "粉"', 'ignore "菜"']
    assert all(before) and list(map(open_view(workspace).vocabulary.normalize, lines)) == before
    page.reload()
    expect(page.locator("#coverage")).to_have_text(coverage)


def test_entries_are_split_renamed_merged_and_given_facts_and_no_other_changes(url, visit, workspace):
    def button(text, within=""):
        return (page.get_by_role("row").filter(has_text=within) if within else page).get_by_role("button", name=text)

    before = ids(workspace)
    page = visit(f"{url}/vocabulary?q=prawn")
    submit(page, page.locator("td a"))
    submit(page, button("Split", "prawns"))
    page.goto(f"{url}/vocabulary/entry?name=prawns")
    page.fill("#why", MARKUP)
    page.get_by_label("New name").fill("sea bug")
    submit(page, button("Rename"))
    button("Undo", "split").click()
    expect(page.locator(".notice")).to_contain_text('`rename "prawns" to "sea bug"` on line 4 uses the name')

    page.goto(f"{url}/vocabulary/entry?name=flurble")
    page.get_by_label("Another food").fill("onion")
    submit(page, button("Same food"))
    submit(page, button("Split", "flurbles"))
    page.goto(f"{url}/vocabulary/entry?name=eggplant")
    page.get_by_label("Another food").fill("aubergine")
    submit(page, button("Same food"))
    page.click("#allergens summary")
    page.get_by_label("sesame").check()
    expect(page.locator("#allergens small")).to_contain_text("Allergens: none → sesame.")
    submit(page, button("Set"))
    expect(page.locator("#allergens b")).to_have_text("sesame")
    before["aubergine"] = before.pop("eggplant")
    assert ids(workspace).items() > before.items()

    decide(workspace, "ignore", "salt")
    page.goto(f"{url}/decisions")
    expect(page.locator(".lapsed")).to_have_text(re.compile(r"merge\s+flurble\s+into\s+onion\s+not in force"))
    expect(page.locator("table")).to_contain_text(MARKUP)
    page.get_by_role("searchbox").fill("ann SALT")
    submit(page, button("Search"))
    submit(page, button("Undo"))
    expect(page.locator(".lapsed .tag")).to_have_text("undone by anonymous")
    submit(page, page.get_by_role("link", name="salt"))
    expect(page.locator("h1")).to_have_text("salt")


@pytest.mark.parametrize("url", [TOKEN], indirect=True)
def test_signing_in_leads_to_the_link_that_was_followed(url, visit):
    page = visit(link := f"{url}/vocabulary/entry?name=zorvik+honey")
    for token in ("wrong", TOKEN):
        page.get_by_label("Token").fill(token)
        submit(page, page.get_by_role("button", name="Sign in"))
    expect(page.locator("h1")).to_have_text("zorvik honey")
    assert page.url == link
