"""The first release threw times, ratings and the like away. Its workspaces gain them from their raw data."""

import shutil

import pandas as pd

from pipelines import flow
from pipelines.dataset.schema import LineTable, RecipeTable
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import forget
from tests.releases.details import ARCHIVE, COLUMNS, write_table


def test_a_released_workspace_gains_the_fields_and_keeps_its_ids_and_splits(tmp_path, monkeypatch):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    versions = DatasetVersion.require(workspace), flow.build(workspace)
    old, new = (pd.read_parquet(version.path / "recipes.parquet") for version in versions)

    kept = ["id", "source", "key", "title", "photo", "split"]
    assert len(old) == 10 and new[kept].equals(old[kept])
    assert set(new.language) == {"en"}
    assert (new.collected_at <= pd.Timestamp(versions[0].created)).all()
    house, blog = (new[new.source == source] for source in ("house", "blog"))
    said = house[["minutes", "servings", "author", "extra"]].drop_duplicates().to_numpy().tolist()
    assert said == [[90, 4, "Ann", '{"Oven": "hot"}']]
    said = blog[["minutes", "cuisine", "extra"]].drop_duplicates().to_numpy().tolist()
    assert said == [[45, "Welsh", '{"nutrition": {"calories": "240 kcal"}}']]
    assert list(blog.photo_url) == [f"https://blog.invalid/{number}.png" for number in range(10, 14)]

    monkeypatch.chdir(tmp_path)
    write_table()
    assert import_path(workspace, tmp_path / "house.csv", ImportOptions("house", COLUMNS)).changes == {"unchanged": 6}
    assert flow.build(workspace) == versions[1]


def test_a_takedown_cuts_a_released_version_that_has_no_table_of_lines(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    doomed, *others = RecipeTable(DatasetVersion.require(workspace)).id
    forget(workspace, doomed, flow.build)
    assert list(RecipeTable(DatasetVersion.require(workspace)).id) == others
    assert set(LineTable(flow.build(workspace)).id) == set(others)
