import pytest

from pipelines.errors import DishlensError, UsageError
from pipelines.store import raw
from pipelines.store.kinds import VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.diff import diff_versions
from pipelines.vocabulary.curation.undoing import undo_latest
from pipelines.vocabulary.stage import build_vocabulary
from tests.pantry import add_recipes, decide


def changes(workspace, *keys):
    return {str(change): change.recipes for change in diff_versions(workspace, *keys).changes}


def test_each_decision_shows_with_the_recipes_that_it_touches(workspace):
    first = VocabularyVersion.require(workspace)
    decide(workspace, "merge", "zorvik honey", "honey")
    decide(workspace, "split", "aubergine")
    decide(workspace, "rename", "eggplant", "guinea squash")
    decide(workspace, "ignore", "flurble")
    decide(workspace, "merge", "番茄", "onion")
    second = build_vocabulary(workspace)
    assert changes(workspace) == {
        'merged "zorvik honey" into "honey"': 3,
        'split "aubergine" from "eggplant"': 2,
        'renamed "eggplant" to "guinea squash"': 2,
        'ignored "flurble"': 1,
        'moved the alias "番茄" to "onion"': 1,
    }
    assert diff_versions(workspace).recipes == 6
    backwards = changes(workspace, second.key[:8], first.key)
    assert backwards['no longer ignored "flurble"'] == 1
    assert backwards['renamed "guinea squash" to "eggplant"'] == 2


def test_after_an_undo_it_compares_with_the_version_just_left(workspace):
    for name in ("salt", "honey"):
        decide(workspace, "ignore", name)
        build_vocabulary(workspace)
    for expected in ({'no longer ignored "honey"': 3}, {'no longer ignored "salt"': 4}):
        undo_latest(workspace, None, "Ann", "")
        build_vocabulary(workspace)
        assert changes(workspace) == expected


def test_a_refresh_shows_what_came_and_went(workspace):
    add_recipes(workspace, [["1 leek", "1 brinjal"], ["1 leek"]], source="crawl")
    with raw.writing(workspace, "pantry") as source:
        source.remove("008")
    build_vocabulary(workspace)
    found = changes(workspace)
    assert found['added "leek"'] == 2
    assert found['added the alias "brinjal" to "eggplant"'] == found['removed "flurble"'] == 1
    assert diff_versions(workspace).recipes == 2


def test_a_smaller_vector_shows_the_bits_that_were_lost(workspace):
    size = VocabularyVersion.require(workspace).summary["size"]
    (workspace.root / "dishlens.toml").write_text(f"[vocabulary]\nmax_size = {size - 1}\n")
    build_vocabulary(Workspace(workspace.root))
    assert changes(workspace) == {'took the bit of "flurble"': 1}


def test_missing_versions_are_explained(workspace):
    with pytest.raises(DishlensError, match="no earlier version"):
        diff_versions(workspace)
    with pytest.raises(UsageError, match=VocabularyVersion.require(workspace).key):
        diff_versions(workspace, "../nothing")
