"""Exclusions, `dataset.keep`, and the diff that tells what they and a refresh did."""

import json

import pytest

from pipelines import flow
from pipelines.dataset import exclusions
from pipelines.dataset.diff import compare
from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.dataset.versions import versions_to_compare
from pipelines.errors import DishlensError, GateError, UsageError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.status import awaits_curation_run
from pipelines.vocabulary.word_files import decisions_path


@pytest.fixture
def refresh(workspace, save_table):
    def run(rows, keep=""):
        (workspace.root / "dishlens.toml").write_text(f"[dataset]\nkeep = {json.dumps(keep)}")
        import_path(workspace, save_table(rows), ImportOptions(replace=True))
        return flow.build(Workspace(workspace.root))

    return run


def by_key(version, column="id"):
    return {row["key"]: row[column] for row in RecipeTable(version).rows()}


def changes(workspace):
    return {row.title: (row.kind, row.columns, row.why) for row in compare(*versions_to_compare(workspace)).rows}


def test_excluding_most_rows_passes_the_gate_survives_a_refresh_and_is_undone(
    workspace, refresh, recipe_rows, cli, faults
):
    first = refresh(recipe_rows(range(20)))
    gone = list(by_key(first).values())[:15]
    assert not awaits_curation_run(workspace, first.key)
    said = cli("exclude", *gone, gone[0].upper(), "--reason", "stock photos", "--who", "ann", "--json")
    assert json.loads(said.stdout)["changed"] == 15
    assert exclusions.exclude(workspace, gone[:1], "again") == []
    assert awaits_curation_run(workspace, first.key)
    second = refresh(recipe_rows(range(21)))
    rejects = {(row["id"], row["reason"], row["detail"]) for row in RejectTable(second).rows()}
    assert rejects == {(each, "excluded", "stock photos") for each in gone}
    assert (second.summary["rows"], first.path.exists()) == (6, True)
    assert changes(workspace)["Dish 0"] == ("removed", [], "rejected as excluded: stock photos")
    assert exclusions.include(workspace, gone) == gone
    assert by_key(refresh(recipe_rows(range(20))), "split") == by_key(first, "split")
    assert DatasetVersion.current(workspace) == first
    result = json.loads(cli("diff", "--json").stdout)
    assert (result["old"], sorted(result["added"]), result["changed"]) == (second.key, sorted(gone), [])
    journal = exclusions.journal(workspace)
    assert [(e.action, e.who) for e in journal[:15]] == [("exclude", "ann")] * 15 and len(journal) == 30
    assert faults(workspace) == []


def test_an_unknown_id_or_an_empty_reason_changes_nothing(workspace, dataset):
    known = next(RecipeTable(DatasetVersion.require(workspace)).id)
    for ids, reason, message in (([known, "nope"], "why", "no recipe 'nope'"), ([known], " ", "Say why")):
        with pytest.raises(UsageError, match=message):
            exclusions.exclude(workspace, ids, reason)
    assert exclusions.journal(workspace) == []


def test_a_copy_that_came_meanwhile_does_not_cost_a_recipe_its_split(workspace, refresh, recipe_rows):
    rows = recipe_rows([0], split="test") + recipe_rows(range(1, 4), split="train") + recipe_rows([4, 5], split="test")
    original = by_key(refresh(rows))["r0"]
    exclusions.exclude(workspace, [original], "for now")
    rows += recipe_rows([9], image=0)
    assert by_key(refresh(rows), "split")["r9"] == "test"
    exclusions.include(workspace, [original])
    assert by_key(refresh(rows), "split")["r0"] == "test"


def test_excluding_a_test_recipe_lets_its_training_copy_in(workspace, refresh, recipe_rows):
    rows = recipe_rows([0], split="test") + recipe_rows([1], split="train", image=0) + recipe_rows([2], split="train")
    exclusions.exclude(workspace, [by_key(refresh(rows))["r0"]], "the worse copy")
    assert by_key(refresh(rows), "split") == {"r1": "train", "r2": "train"}


def test_keep_is_no_loss_when_it_is_set_but_is_one_when_a_source_stops_fitting_it(workspace, refresh, recipe_rows):
    rows = recipe_rows(range(8), category="soup") + recipe_rows(range(8, 24), category="cake")
    refresh(rows)
    kept = refresh(rows, "category = 'soup'")
    assert (kept.summary["rows"], kept.summary["rejected"], kept.summary["read"]) == (8, {"filtered": 16}, 24)
    with pytest.raises(GateError, match=rf"8 rows became 1;(.|\n)*dishlens diff {kept.key} "):
        refresh(rows[:1] + recipe_rows(range(1, 24)), "category = 'soup'")
    with pytest.raises(UsageError, match=r"No recipe fits `dataset\.keep`"):
        refresh(rows, "category = 'pie'")
    with pytest.raises(UsageError, match=r"`dataset\.keep` in dishlens\.toml cannot be used"):
        refresh(rows, "kind = 'pie'")
    assert DatasetVersion.current(workspace) == kept


def test_the_diff_names_the_columns_and_the_causes_but_no_bit_that_only_moved(workspace, refresh, recipe_rows):
    rows = recipe_rows(range(6))
    rows[3]["ingredients"].append("2 prawns")
    refresh(rows)
    with pytest.raises(DishlensError, match="Only one version"):
        versions_to_compare(workspace)
    decisions_path(workspace).parent.mkdir(exist_ok=True)
    decisions_path(workspace).write_text('ignore "shrimp"\n')
    refresh([{**rows[0], "title": "Renamed"}, {**rows[1], "title": None}, *rows[3:], *recipe_rows([7], "okra dill")])
    found = changes(workspace)
    kind, columns, why = found.pop("Dish 3")
    assert (kind, "ingredients" in columns, why) == ("changed", True, "the vocabulary changed")
    source = next(iter(DatasetVersion.current(workspace).summary["sources"]))
    assert found == {
        "Renamed": ("changed", ["title"], f"it changed in {source}"),
        "Dish 1": ("removed", [], "rejected as no_title"),
        "Dish 2": ("removed", [], f"no longer in {source}"),
        "Dish 7": ("added", [], f"new in {source}"),
    }
    with pytest.raises(UsageError, match="no dataset version 'zz'"):
        versions_to_compare(workspace, "zz")
