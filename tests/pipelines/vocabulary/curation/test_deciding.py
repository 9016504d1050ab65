from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.errors import DishlensError
from pipelines.store.kinds import VocabularyVersion
from pipelines.vocabulary.curation.deciding import undo_latest
from pipelines.vocabulary.curation.lookup import find, search
from pipelines.vocabulary.curation.view import open_view
from pipelines.vocabulary.stage import build_vocabulary, current_vocabulary, load_vocabulary
from pipelines.vocabulary.word_files import decisions_path, read_decisions
from tests.pantry import add_recipes, decide, statements

CASES = [
    (("merge", "shallot", "onion"), "2 shallots", ["shallot"], ["onion"]),
    (("split", "aubergine"), "1 aubergine", ["eggplant"], ["aubergine"]),
    (("rename", "eggplant", "guinea squash"), "1 aubergine", ["eggplant"], ["guinea squash"]),
    (("ignore", "salt"), "salt", ["salt"], []),
    (("keep", "番茄", "西红柿"), "番茄 1个", ["西红柿"], ["番茄"]),
    (("split", "steamed egg"), "1 steamed egg", ["egg"], ["steamed egg"]),
]


def ids(workspace):
    return {name: entry.id for name, entry in open_view(workspace).entries.items()}


def undo(workspace, about=None):
    return undo_latest(workspace, about, "Bo", "")


def queued(workspace):
    return [(proposal.into, [doubt.name for doubt in proposal.doubts]) for proposal in open_view(workspace).queue]


def test_decisions_outrank_the_matcher_survive_a_refresh_and_can_be_undone(workspace):
    def readings():
        vocabulary = current_vocabulary(workspace)
        return [vocabulary.normalize(line) for _, line, _, _ in cases]

    cases = [case for case in CASES if case[0][0] != "rename"]
    before, after = [case[2] for case in cases], [case[3] for case in cases]
    first = VocabularyVersion.require(workspace)
    assert readings() == before
    for decision, *_ in cases:
        decide(workspace, *decision)
    assert (readings(), VocabularyVersion.require(workspace)) == (after, first)
    add_recipes(workspace, [["3 shallots", "1 aubergine", "salt"]] * 20, source="crawl")
    refreshed = load_vocabulary(build_vocabulary(workspace).path)
    assert [refreshed.normalize(line) for _, line, _, _ in cases] == after
    assert [load_vocabulary(first.path).normalize(line) for _, line, _, _ in cases] == before
    for _ in cases:
        undo(workspace)
    assert readings() == before


def test_the_view_without_a_build_is_what_the_build_then_gives(workspace):
    for decision in [case[0] for case in CASES[:5]] + [("merge", "zorvik honey", "honey")]:
        decide(workspace, *decision)
    foreseen = list(open_view(workspace).entries.values())
    build_vocabulary(workspace)
    assert foreseen == list(open_view(workspace).entries.values())
    assert open_view(workspace).entries["honey"].recipes == 5  # Not 3 + 3: one recipe has both.


def test_undoing_a_built_decision_restores_the_entry_without_a_build(workspace):
    before = open_view(workspace).entries
    decide(workspace, "ignore", "eggplant")
    build_vocabulary(workspace)
    assert find(open_view(workspace), "aubergine").entry is None
    undo(workspace, "eggplants")
    assert open_view(workspace).entries == before


def test_ids_are_never_renumbered_or_reused(workspace):
    first = ids(workspace)
    decide(workspace, "merge", "flurble", "onion")
    decide(workspace, "ignore", "shallot")
    decide(workspace, "rename", "eggplant", "guinea squash")
    decide(workspace, "split", "番茄")
    add_recipes(workspace, [["1 leek", "1 carrot"]] * 30, source="crawl")
    build_vocabulary(workspace)
    second = ids(workspace)
    assert second.pop("guinea squash") == first["eggplant"]
    assert second.keys() - first.keys() == {"番茄", "leek", "carrot"}
    assert all(
        number == first[name] if name in first else number > max(first.values()) for name, number in second.items()
    )
    for _ in range(4):
        undo(workspace)
    build_vocabulary(workspace)
    assert ids(workspace) == {**first, "leek": second["leek"], "carrot": second["carrot"]}


def test_refused_decisions_change_nothing(workspace):
    decide(workspace, "merge", "shallot", "onion")
    decide(workspace, "keep", "tarnok vinegar", "vinegar")
    decide(workspace, "ignore", "flurble")
    decide(workspace, "rename", "egg", "hen fruit")
    before = decisions_path(workspace).read_bytes()
    for decision, message in [
        (("merge", "onion", "shallot"), "cycle with .* on line 3 of decisions.txt"),
        (("merge", "shallot", "honey"), "conflicts with .* on line 3"),
        (("merge", "tarnok vinegar", "vinegar"), "conflicts with .* on line 4"),
        (("keep", "shallot", "onion"), "conflicts with .* on line 3"),
        (("merge", "eggplnat", "honey"), 'Did you mean "eggplant"'),
        (("merge", "honey", "vinegr"), 'Did you mean "vinegar"'),
        (("merge", "honey", "chopped onion"), 'Did you mean "onion"'),
        (("ignore", "2 cups honey"), 'Did you mean "honey"'),
        (("ignore", "qqqq"), "No recipe or word list has"),
        (("merge", "honey", "flurble"), "is ignored"),
        (("merge", "Honey", "honey"), "Both names"),
        (("merge", "honey", " ?! "), "no letter or digit"),
        (("split", "honey"), "not an alias"),
        (("split", "egg"), "renamed on line 6"),
        (("rename", "honey", "vinegar"), "an entry already"),
        (("rename", "honey", "aubergine"), 'already leads to "eggplant"'),
    ]:
        with pytest.raises(DishlensError, match=f"{message}.*Nothing was changed"):
            decide(workspace, *decision)
    assert decisions_path(workspace).read_bytes() == before


def test_a_decision_that_holds_is_not_written_twice(workspace):
    steps = [("merge", "shallot", "onion"), ("split", "shallot")] * 2
    for step in steps:
        assert len(decide(workspace, *step)) == 1
        assert decide(workspace, *step) == []
    assert open_view(workspace).entry_of("shallot") == "shallot"


def test_the_queue_follows_decisions_at_once(workspace):
    assert queued(workspace) == [("honey", ["zorvik honey", "quillan honey"]), ("vinegar", ["tarnok vinegar"])]
    decide(workspace, "merge", "zorvik honey", "honey")
    decide(workspace, "keep", "vinegar", "tarnok vinegar")
    decide(workspace, "rename", "honey", "bee gold")
    assert queued(workspace) == [("bee gold", ["quillan honey"])]
    build_vocabulary(workspace)
    assert queued(workspace) == [("bee gold", ["quillan honey"])]


def test_undo_takes_the_latest_a_name_or_a_line(workspace):
    for name in ("salt", "onion", "honey", "egg"):
        decide(workspace, "ignore", name)
    assert [undo(workspace, about).name for about in ("Onions", "3", None)] == ["onion", "salt", "egg"]
    assert statements(workspace) == ['ignore "honey"']
    with pytest.raises(DishlensError, match="no decision on line 3"):
        undo(workspace, "3")


def test_a_rename_that_later_decisions_use_is_not_undone(workspace):
    decide(workspace, "rename", "onion", "tear bulb")
    decide(workspace, "merge", "shallot", "tear bulb")
    with pytest.raises(DishlensError, match="line 4 uses the name"):
        undo(workspace, "3")


def test_undo_mends_a_file_that_an_editor_left_in_conflict(workspace):
    path = decisions_path(workspace)
    path.parent.mkdir()
    path.write_text('merge "shallot" into "onion"\nmerge "onion" into "shallot"')
    with pytest.raises(DishlensError, match=r"decisions.txt, line 2: .* cycle"):
        decide(workspace, "ignore", "salt")
    undo(workspace, "2")
    assert statements(workspace) == ['merge "shallot" into "onion"']


def test_a_linked_file_keeps_its_link_comments_and_line_ends(workspace, tmp_path):
    kept = tmp_path / "in-git.txt"
    kept.write_bytes(b'# ours\r\nignore "salt"\r\n')
    decisions_path(workspace).parent.mkdir()
    decisions_path(workspace).symlink_to(kept)
    decide(workspace, "ignore", "honey")
    assert kept.read_bytes().startswith(b'# ours\r\nignore "salt"\r\nignore "honey" by "Ann" on 20')
    assert decisions_path(workspace).is_symlink()


def test_curators_at_once_lose_no_decision(workspace):
    names = list(open_view(workspace).entries)
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: decide(workspace, "ignore", name), names))
    assert sorted(decision.name for decision in read_decisions(workspace)) == sorted(names)


def test_search_finds_names_aliases_and_near_misses(workspace):
    def found(text):
        return [entry.name for entry in search(open_view(workspace), text)]

    assert found("Honey") == ["honey", "zorvik honey", "quillan honey"]
    assert found("auberg") == ["eggplant"]
    assert found("番茄") == ["西红柿"]
    assert found("flurbel") == ["flurble"]
    assert found("qqqq") == found("?") == found("-") == []


def test_a_name_that_came_after_the_last_build_can_be_decided_on(workspace):
    add_recipes(workspace, [["1 cup snorkwort"]], "later")
    decide(workspace, "merge", "snorkwort", "onion")
    assert current_vocabulary(workspace).normalize("2 cups snorkwort") == ["onion"]
