import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

import dishlens
from pipelines.dataset.query import matching_ids, select
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import UsageError
from pipelines.store.kinds import DatasetVersion


@pytest.fixture
def version(built, dataset, workspace):
    return DatasetVersion.require(workspace)


def test_rows_prints_those_that_fit_in_stored_order(version, cli):
    stored = list(RecipeTable(version).rows())
    wanted = [row for row in stored if row["split"] == "val" and "tomato" in row["ingredients"]]
    where = "split = 'val' AND list_contains(ingredients, 'tomato') -- a remark"
    printed = list(map(json.loads, cli("rows", "--where", where, "--json").stdout.splitlines()))
    assert [row["id"] for row in printed] == [row["id"] for row in wanted] != []
    assert list(printed[0]) == RecipeTable.schema.names
    assert bytes.fromhex(printed[0]["ingredient_vector"]) == wanted[0]["ingredient_vector"]
    lines = cli("rows", "--columns", " Title, group", "--limit", "2").stdout.splitlines()
    assert lines == [f"{row['title']}\t{row['group']}" for row in stored[:2]]


def test_rows_are_found_across_batches(version, monkeypatch):
    monkeypatch.setattr("pipelines.store.tables.ROWS_PER_BATCH", 7)
    wanted = [row["id"] for row in RecipeTable(version).rows() if row["split"] == "test"]
    assert select(version, "split = 'test'", ["id"], limit=9).read_all()["id"].to_pylist() == wanted[:9]


def test_load_gives_the_frame_that_pandas_reads(version, workspace):
    whole = dishlens.load(workspace=workspace.root)
    pd.testing.assert_frame_equal(whole, pd.read_parquet(version.path / "recipes.parquet"))
    some = dishlens.load("split = 'test'", ["id", "split"], version=version.key[:6], workspace=workspace.root)
    assert (some.shape, some.attrs["version"]) == ((12, 2), version.key)
    assert dishlens.load("false", "id,title", workspace=workspace.root).shape == (0, 2)


def test_a_condition_may_ask_the_table_itself(version):
    assert len(matching_ids(version, "id = (SELECT min(id) FROM recipes)")) == 1
    assert len(matching_ids(version, "EXISTS (FROM unnest(ingredients) AS t(name) WHERE name LIKE 'tom%')")) == 16


@pytest.mark.parametrize(
    "where",
    [
        "",
        "splt = 'val'",
        'split = "val"',
        "split = ",
        "title > 5",
        "title",
        "title = ?",
        "true flags",
        "\udcff",
        "a\0",
        5,
    ],
)
def test_a_wrong_condition_gets_the_columns(version, where):
    with pytest.raises(UsageError, match="The columns are id, source, key"):
        matching_ids(version, where)


def test_a_wrong_column_gets_the_columns(version):
    with pytest.raises(UsageError, match=r"no column 'name'\. The columns are id, source"):
        select(version, columns=["name"])


@pytest.mark.parametrize(
    "where",
    [
        "EXISTS (FROM read_text('{secret}'))",
        "EXISTS (FROM '{secret}')",
        "EXISTS (FROM '{dataset}/vocabulary.parquet')",
        "EXISTS (FROM glob('{folder}/*'))",
        "EXISTS (FROM query('SELECT 1'))",
        "EXISTS (FROM enable_logging(storage = 'file', storage_path = '{folder}/log.csv'))",
        "EXISTS (FROM enable_profiling(save_location = '{dataset}/recipes.parquet'))",
        "true; COPY recipes TO '{folder}/out.csv'",
        "true); COPY (SELECT 1) TO '{dataset}/recipes.parquet'; SELECT (1",
    ],
)
def test_a_condition_reads_no_other_file_and_writes_none(version, tmp_path, contents, where):
    (secret := tmp_path / "secret.csv").write_text("word\nswordfish\n")
    before = contents(tmp_path)
    with pytest.raises(UsageError):
        matching_ids(version, where.format(secret=secret, folder=tmp_path, dataset=version.path))
    assert contents(tmp_path) == before


def test_an_older_version_in_an_oddly_named_folder_has_nulls_in_newer_columns(version, tmp_path):
    folder = shutil.copytree(version.path, tmp_path / "it's [1]*" / "split=train" / version.key)
    path = folder / "recipes.parquet"
    pq.write_table(pq.read_table(path, partitioning=None).drop_columns("category"), path)
    found = select(DatasetVersion(folder), "category IS NULL AND split = 'val'", ["category"]).read_all()
    assert found["category"].to_pylist() == [None] * 12


def test_search_and_find_rank_only_the_recipes_that_fit(served, command):
    where, photo = "split = 'test'", served.root / next(RecipeTable(DatasetVersion.require(served)).photo)
    allowed = matching_ids(DatasetVersion.require(served), where)
    ranked = dishlens.search(photo, 64, workspace=served.root)
    assert dishlens.search(photo, 3, where=where, workspace=served.root) == [m for m in ranked if m.id in allowed][:3]
    assert {m.id for m in dishlens.find("soup", 64, where=where, workspace=served.root)} == allowed
    assert json.loads(command("search", photo, "--where", "false", "--json").stdout)["results"] == []
    with pytest.raises(UsageError, match="cannot go with a table"):
        dishlens.search(photo, where=where, recipes="mine.csv", workspace=served.root)
