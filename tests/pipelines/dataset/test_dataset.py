from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipelines import flow
from pipelines.dataset.splits import record_splits, split_groups
from pipelines.errors import DishlensError
from pipelines.ingest.importing import import_path
from pipelines.settings.dataset import DatasetSettings
from pipelines.store import raw
from pipelines.store.workspace import Workspace


@pytest.fixture
def build(workspace, save_table):
    """Imports rows and builds; gives the recipes by key, and the rejects."""

    def run(rows, folder="table"):
        import_path(workspace, save_table(rows, folder))
        path = flow.build(workspace).path
        return pd.read_parquet(path / "recipes.parquet").set_index("key"), pd.read_parquet(path / "rejects.parquet")

    return run


def test_plain_pandas_reads_a_version_whose_rows_add_up(workspace, build, recipe_rows):
    odd = [
        *recipe_rows([20], image=None, ingredients=["2 quinces"]),
        *recipe_rows([21], title=""),
        *recipe_rows([22], ingredients=[]),
        *recipe_rows([23], image="gone.jpg"),
    ]
    recipes, rejects = build(recipe_rows(range(20)) + odd)
    vocabulary = pd.read_parquet(flow.build(workspace).path / "vocabulary.parquet").set_index("position")["name"]
    assert len(recipes) == 20
    assert dict(zip(rejects["origin"], rejects["reason"], strict=True)) == {
        "table/recipes.jsonl line 21": "no_photo",
        "table/recipes.jsonl line 22": "no_title",
        "table/recipes.jsonl line 23": "no_ingredients",
        "table/recipes.jsonl line 24": "photo_missing",
    }
    assert "quince" in set(vocabulary)
    for recipe in recipes.itertuples():
        bits = np.unpackbits(np.frombuffer(recipe.ingredient_vector, np.uint8)).nonzero()[0]
        assert set(vocabulary[bits]) == set(recipe.ingredients) != set()
        assert not Path(recipe.photo).is_absolute()
        assert (workspace.root / recipe.photo).is_file()


def test_a_version_is_reused_after_a_move_and_redone_for_a_new_setting(workspace, build, recipe_rows, tmp_path):
    build(recipe_rows(range(12)))
    first = flow.build(workspace)
    created = first.created
    moved = workspace.root.rename(tmp_path / "moved")
    assert flow.build(Workspace(moved)).created == created
    (moved / "dishlens.toml").write_text("[dataset]\nval_share = 0.3\n")
    second = flow.build(Workspace(moved))
    assert second.key != first.key
    assert second.inputs["vocabulary"] == first.manifest["inputs"]["vocabulary"]


def test_a_recipe_keeps_its_split_whatever_comes_later(workspace, build, recipe_rows):
    before, _ = build(recipe_rows(range(40)))
    assert set(before["split"]) == {"train", "val", "test"}
    after, _ = build(recipe_rows(range(40), split="test") + recipe_rows(range(40, 80)))
    assert after.loc[before.index, ["id", "split"]].equals(before[["id", "split"]])


def test_copies_land_in_one_split(build, recipe_rows, picture):
    originals = recipe_rows(range(30))
    same_photo = [{**row, "image": picture(row["image"] - 100, (80, 60))} for row in recipe_rows(range(100, 130))]
    same_text = [{**row, "id": f"copy-{row['id']}", "image": 200 + row["image"]} for row in originals]
    recipes, rejects = build(originals + same_photo + same_text)
    assert rejects.empty
    assert set(recipes.groupby("group").size()) == {3}
    assert set(recipes.groupby("group")["split"].nunique()) == {1}


def test_copies_that_differ_in_punctuation_are_one_group_as_the_gate_demands(build, recipe_rows):
    first = recipe_rows([0], title="Mom's pan-cakes", split="train")[0]
    recipes, rejects = build([first, {**first, "id": "copy", "title": "Moms pancakes", "image": 1, "split": "test"}])
    assert (list(recipes.index), list(rejects["reason"])) == (["copy"], ["split_leak"])


def test_a_link_across_splits_rejects_the_training_side(build, recipe_rows):
    rows = recipe_rows([0, 1], split="train") + recipe_rows([2], split="Validation") + recipe_rows([3], split="TEST")
    recipes, _ = build(rows)
    assert list(recipes["split"]) == ["train", "train", "val", "test"]
    recipes, rejects = build([{**rows[0], "id": "bridge", "image": 3, "split": None}], "later")
    assert recipes["split"].to_dict() == {"bridge": "test", "r1": "train", "r2": "val", "r3": "test"}
    assert list(rejects["reason"]) == ["split_leak"]


def test_recipes_without_photos_give_an_empty_dataset(build, recipe_rows):
    recipes, rejects = build(recipe_rows(range(3), image=None))
    assert (len(recipes), len(rejects)) == (0, 3)


def test_a_build_sees_one_moment_of_the_raw_data(workspace, save_table, recipe_rows):
    import_path(workspace, save_table(recipe_rows(range(2))))
    with raw.snapshot(workspace) as snapshot:
        import_path(workspace, save_table(recipe_rows(range(5))))
        assert len(list(snapshot.recipes())) == 2


def test_new_groups_follow_the_shares_and_small_data_fills_each_split():
    settings = DatasetSettings(val_share=0.1, test_share=0.2)
    splits = pd.Series(split_groups(list(map(str, range(10_000))), [None] * 10_000, settings))
    assert splits.value_counts(normalize=True).to_dict() == pytest.approx(
        {"train": 0.7, "test": 0.2, "val": 0.1}, abs=0.02
    )
    for start in range(50):
        groups = [str(start + step) for step in range(3)]
        assert sorted(split_groups(groups, [None] * 3, settings).values()) == ["test", "train", "val"]


def test_the_ledger_refuses_to_change_a_split(workspace):
    record_splits(workspace, {"a": "train"})
    with pytest.raises(DishlensError, match="other splits"):
        record_splits(workspace, {"a": "test"})
