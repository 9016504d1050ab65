"""The curation pages in Chromium, against the real command."""

import pytest
from playwright.sync_api import expect

from pipelines.store.kinds import VocabularyVersion
from pipelines.vocabulary.word_files import read_decisions
from tests.pantry import MARKUP, decide, statements, stock


@pytest.fixture
def url(serve, workspace, tmp_path_factory):
    stock(workspace, tmp_path_factory)
    return serve()


def reviewing(visit, url, who):
    page = visit(f"{url}/review")
    expect(page.locator("#into a")).to_have_text("honey")
    page.fill("#who", who)
    page.keyboard.press("Enter")
    return page


def press(page, keys):
    page.keyboard.type(keys)
    expect(page.locator("#saving")).not_to_have_text("Saving…")


def test_keys_drop_accept_reject_and_undo(url, visit, workspace):
    version = VocabularyVersion.require(workspace)
    page = reviewing(visit, url, "Ann")
    expect(page.locator("#queue li")).to_have_text(["honey5", "vinegar2"])
    for text in ("zorvik honey", "3 recipes", 'the same but for "zorvik"', MARKUP):
        expect(page.locator("#doubts > li").first).to_contain_text(text)
    assert page.locator("main img").count() == 0
    page.keyboard.press("Control+a")
    page.type("#who", "ra")
    page.keyboard.press("Enter")
    assert statements(workspace) == []

    press(page, "2ar")
    expect(page.locator("#finished")).to_be_visible()
    assert statements(workspace) == [
        'keep "quillan honey" apart from "honey"',
        'merge "zorvik honey" into "honey"',
        'keep "tarnok vinegar" apart from "vinegar"',
    ]
    assert {decision.who for decision in read_decisions(workspace)} == {page.input_value("#who")}
    press(page, "uu")
    expect(page.locator("#into a")).to_have_text("honey")
    assert statements(workspace) == ['keep "quillan honey" apart from "honey"']
    assert VocabularyVersion.require(workspace) == version

    page.click("#build")
    expect(page.locator("#doubts h3 a")).to_have_text(["zorvik honey"])
    assert VocabularyVersion.require(workspace) != version


def test_an_answer_shows_before_it_is_saved_and_a_failed_one_is_taken_back(url, visit, workspace):
    page = reviewing(visit, url, "Ann")
    with workspace.lock("decisions"):
        page.keyboard.down("a")
        page.keyboard.down("a")  # Held down.
        page.keyboard.up("a")
        expect(page.locator("#into a")).to_have_text("vinegar")
        expect(page.locator("#saving")).to_have_text("Saving…")
    expect(page.locator("#saving")).to_have_text("All saved.")
    assert len(statements(workspace)) == 2
    page.context.set_offline(True)
    press(page, "a")
    expect(page.locator(".notice")).to_contain_text("Not saved")
    expect(page.locator("#into a")).to_have_text("vinegar")
    expect(page.locator("#accept")).to_be_enabled()


def test_two_curators_lose_no_decision(url, visit, workspace):
    ann, bo = reviewing(visit, url, "Ann"), reviewing(visit, url, "Bo")
    press(ann, "a")
    press(bo, "r")
    expect(bo.locator(".notice")).to_contain_text('conflicts with `merge "zorvik honey" into "honey"` on line 3')
    expect(bo.locator("#queue .settled")).to_have_count(1)
    press(bo, "r")
    press(ann, "ru")  # Her answer was his already, so her undo leaves it.
    assert [(decision.who, decision.name) for decision in read_decisions(workspace)] == [
        ("Ann", "zorvik honey"),
        ("Ann", "quillan honey"),
        ("Bo", "tarnok vinegar"),
    ]
    expect(ann.locator("#doubts .verdict")).to_have_text("decided elsewhere")


def test_search_split_rename_and_undo_from_an_entry(url, visit, workspace):
    page = visit(f"{url}/vocabulary")
    page.get_by_role("link", name="Unmatched").click()
    expect(page.locator("td a")).to_have_text(["zorvik honey", "quillan honey", "tarnok vinegar", "flurble"])
    page.get_by_role("link", name="All", exact=True).click()
    page.get_by_role("searchbox").fill("aubergine")
    page.keyboard.press("Enter")
    expect(page.locator("td a")).to_have_text(["eggplant"])
    page.click("td a")
    page.get_by_role("row").filter(has=page.get_by_text("aubergine", exact=True)).get_by_text("Split").click()
    expect(page.get_by_text("No recipe writes it another way.")).to_be_visible()
    assert statements(workspace) == ['split "aubergine"']

    page.wait_for_load_state()
    page.get_by_label("New name").fill("honey")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("is an entry already")
    page.fill("#why", MARKUP)
    page.get_by_label("New name").fill("guinea squash")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("guinea squash")
    page.goto(f"{url}/vocabulary/entry?name=guinea+squash")
    expect(page.locator("#decisions")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text("eggplant")


def test_the_decisions_page_undoes_what_the_command_line_decided(url, visit, workspace):
    decide(workspace, "ignore", "salt")
    page = visit(f"{url}/decisions")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("None yet")).to_be_visible()
    assert statements(workspace) == []
