from concurrent.futures import ThreadPoolExecutor

import pytest

from ingredient_normalization.building import build
from ingredient_normalization.curation.decisions import Decision
from pipelines.errors import DishlensError
from pipelines.store.kinds import VocabularyVersion
from pipelines.vocabulary import stage
from pipelines.vocabulary.curation.effects import foresee
from pipelines.vocabulary.curation.lookup import find, search
from pipelines.vocabulary.curation.undoing import undo_latest
from pipelines.vocabulary.curation.view import open_view
from pipelines.vocabulary.stage import build_vocabulary, current_vocabulary, load_vocabulary
from pipelines.vocabulary.word_files import decisions_path, read_decisions
from tests.pantry import add_recipes, decide, statements

CASES = [
    (("merge", "shallot", "onion"), "2 shallots", ["shallot"], ["onion"]),
    (("split", "aubergine"), "1 aubergine", ["eggplant"], ["aubergine"]),
    (("rename", "eggplant", "purple zorb"), "1 aubergine", ["eggplant"], ["purple zorb"]),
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
    decide(workspace, "rename", "eggplant", "purple zorb")
    decide(workspace, "split", "番茄")
    add_recipes(workspace, [["1 leek", "1 carrot"]] * 30, source="crawl")
    build_vocabulary(workspace)
    second = ids(workspace)
    assert second.pop("purple zorb") == first["eggplant"]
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
        (("merge", "Honey", "honey"), "oth names"),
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


def test_naming_a_word_does_not_change_how_other_lines_read(workspace):
    lines = ["30克奥尔良腌肉粉", "一半包菜", "fat-free, plain precooked polenta", "1 steamed eggplant"]
    before = list(map(current_vocabulary(workspace).normalize, lines))
    decisions_path(workspace).parent.mkdir()
    decisions_path(workspace).write_text('ignore "粉"\nignore "菜"\nignore "fat free"\nsplit "steamed"', "utf-8")
    assert list(map(current_vocabulary(workspace).normalize, lines)) == before
    assert all(before)
    assert current_vocabulary(workspace).normalize("粉 适量") == []


@pytest.mark.parametrize("parting", [("split", "aubergine"), ("keep", "aubergine", "eggplant")])
@pytest.mark.parametrize(
    "later", [("rename", "aubergine", "purple zorb"), ("merge", "shallot", "aubergine"), ("meat", "aubergine", "no")]
)
def test_a_split_is_undone_only_after_the_decisions_that_rest_on_it(workspace, parting, later):
    before = ids(workspace)
    decide(workspace, *parting)
    decide(workspace, *later)
    assert ids(workspace)["eggplant"] == before["eggplant"]
    with pytest.raises(DishlensError, match='on line 4 uses the name "aubergine"'):
        undo(workspace, "3")
    undo(workspace, "4")
    undo(workspace, "3")
    assert ids(workspace) == before


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_entry_and_its_id_come_back_under_any_spelling_and_survive_a_merge_into_an_alias(workspace, by_hand):
    before = ids(workspace)
    for decision in [("merge", "shallot", "onion"), ("split", "shallots"), ("merge", "eggplant", "aubergine")]:
        if by_hand:
            decisions_path(workspace).parent.mkdir(exist_ok=True)
            with decisions_path(workspace).open("a") as file:
                print(Decision(*decision), file=file)
        else:
            decide(workspace, *decision)
        build_vocabulary(workspace)
    before["aubergine"] = before.pop("eggplant")
    assert ids(workspace) == before


def test_a_merge_never_splits_a_name_off_to_keep_it_apart(workspace):
    decide(workspace, "keep", "shallot", "aubergine")
    with pytest.raises(DishlensError, match=r"conflicts with `keep .* line 3 of decisions.txt, by Ann"):
        decide(workspace, "merge", "shallot", "eggplant")


def test_ignoring_names_does_not_lower_the_coverage(workspace):
    before = VocabularyVersion.require(workspace).summary["coverage"]
    for name in ("flurble", "salt"):
        decide(workspace, "ignore", name)
    assert open_view(workspace).coverage == build_vocabulary(workspace).summary["coverage"] == before


def test_facts_follow_a_rename_stay_behind_in_a_merge_and_are_undone_one_by_one(workspace):
    def facts():
        return current_vocabulary(workspace).overrides.stated_facts()

    decide(workspace, "parent", "Zorvik honeys", "honey")
    decide(workspace, "english", "番茄", "love apple")
    for allergens in ("Nut;milk", "none", "milk, nuts"):
        decide(workspace, "allergens", "flurble", allergens)
    assert decide(workspace, "allergens", "flurble", "nuts,milk") == []
    decide(workspace, "rename", "honey", "bee gold")
    decide(workspace, "merge", "flurble", "onion")
    assert facts() == {"zorvik honey": {"parent": "bee gold"}, "西红柿": {"english": "love apple"}}
    assert load_vocabulary(build_vocabulary(workspace).path).overrides.stated_facts() == facts()
    for expected in [("milk", "nuts"), (), ("milk", "nuts")]:
        undo(workspace, "flurble")
        assert facts()["flurble"] == {"allergens": expected}
    for decision, message in [
        (("parent", "bee gold", "zorvik honey"), "cycle|kind of"),
        (("parent", "aubergine", "eggplant"), "one entry"),
        (("parent", "onion", "alium"), "No recipe or word list"),
        (("allergens", "onion", "milk, tears"), '"tears" is no allergen'),
        (("meat", "onion", "maybe"), '"yes", "no" or "unknown"'),
        (("english", "西红柿", "土豆"), "not English"),
    ]:
        with pytest.raises(DishlensError, match=message):
            decide(workspace, *decision)


def test_a_parent_makes_facts_known_settles_its_proposal_and_is_never_its_own_kind(workspace):
    assert not current_vocabulary(workspace).facts.of("tarnok vinegar").known
    assert "Allergens: unknown → eggs." in foresee(workspace, [Decision("parent", "flurble", "egg")])
    assert statements(workspace) == []
    decide(workspace, "parent", "flurble", "egg")
    decide(workspace, "parent", "tarnok vinegar", "vinegar")
    facts = current_vocabulary(workspace).facts
    assert (facts.of("flurble").allergens, facts.of("tarnok vinegar").known) == (("eggs",), True)
    assert [into for into, _ in queued(workspace)] == ["honey"]
    with pytest.raises(DishlensError, match=r'"cheddar.*" is itself a kind of "cheese"'):
        decide(workspace, "parent", "cheese", "cheddar")


def test_a_view_gives_out_ids_while_a_build_reads_the_recipes(workspace, monkeypatch):
    def build_after_a_split(*arguments):
        decide(workspace, "split", "aubergine")
        given.update(ids(workspace))
        return build(*arguments)

    given = {}
    add_recipes(workspace, [["1 leek"]], "later")
    monkeypatch.setattr(stage, "build", build_after_a_split)
    build_vocabulary(workspace)
    assert ids(workspace) == {**given, "leek": max(given.values()) + 1}
