import json
import os
import subprocess
import sys
from pathlib import Path

import fsspec
import mlcroissant
import numpy as np
import pyarrow.parquet as pq
import pytest
import webdataset
from PIL import Image

from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.exports import SPLIT_NAMES
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.export import formats
from pipelines.upkeep.export.stage import ExportOptions, export
from tests.pipelines.jobs import Job, Trouble

LOAD = """
import json, sys
from datasets import load_dataset

splits = load_dataset(sys.argv[1])
print(json.dumps({
    row["id"]: [name, row["ingredients"], row["ingredient_vector"].hex(), row["image"].size, row["image"].format]
    for name, rows in splits.items() for row in rows
}))
"""


@pytest.fixture
def version(workspace, dataset, save_table, recipe_rows, picture):
    """With a second source, whose one recipe has details, and a photo that few programs read."""
    details = {"license": "CC-BY-4.0", "total time": "1 hr", "mood": "calm", "language": "de"}
    table = save_table(recipe_rows([1], image="phone.heic", **details))
    picture(1).save(table / "images" / "phone.heic")
    import_path(workspace, table, ImportOptions("a|<b>"))
    return flow.build(workspace)


def test_datasets_loads_the_export_offline(workspace, version, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "ROWS_PER_GROUP", 15)
    monkeypatch.setattr(formats, "BYTES_PER_FILE", 1)
    export(workspace, folder := tmp_path / "new" / "export")

    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    loaded = subprocess.run([sys.executable, "-c", LOAD, folder], env=offline, capture_output=True, text=True)
    assert loaded.returncode == 0, loaded.stderr
    assert json.loads(loaded.stdout) == {
        row["id"]: [
            SPLIT_NAMES[row["split"]],
            row["ingredients"],
            row["ingredient_vector"].hex(),
            list(Image.open(workspace.root / row["photo"]).size),
            "PNG" if row["photo"].endswith(".png") else "JPEG",
        ]
        for row in RecipeTable(version).rows()
    }
    assert len(list(folder.glob("data/train-*"))) == 3
    card = (folder / "README.md").read_text()
    assert version.key in card and r"| a\|\<b\> | 1 | CC-BY-4.0 |" in card


def test_an_export_is_whole_or_absent_and_overwrites_nothing(workspace, dataset, command, tmp_path):
    (folder := tmp_path / "exports" / "empty").mkdir(parents=True)
    assert json.loads(command("export", folder, dataset, "--json").stdout)["rows"] == 64
    assert {path.name for path in folder.iterdir()} == {"README.md", "croissant.json", "data", "vocabulary.parquet"}
    for target, version in ((folder, None), (workspace.root / "export", None), (tmp_path / "other", "0123")):
        with pytest.raises(UsageError):
            export(workspace, target, ExportOptions(version))
    max(workspace.root.glob("photos/*/*")).write_bytes(b"damaged")
    with pytest.raises(DishlensError, match="dishlens verify"):
        export(workspace, folder.with_name("second"))
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("exists", [False, True])
def test_a_rerun_finishes_a_killed_export(workspace, dataset, tmp_path, exists):
    folder = tmp_path / "exports" / "recipes"
    (folder if exists else folder.parent).mkdir(parents=True)
    Job(workspace.root, "export", folder, trouble=Trouble("kill", "export", 5), watched=folder.parent).finish(-9)
    assert list(folder.parent.rglob("*.parquet"))
    export(workspace, folder)
    assert (folder / "README.md").exists() and not list(folder.parent.rglob(".*"))


@pytest.mark.parametrize("form", formats.FORMATS)
def test_importing_an_export_gives_the_same_recipes_photos_and_splits(workspace, version, tmp_path, contents, form):
    export(workspace, folder := tmp_path / "export", ExportOptions(format=form))
    other = Workspace(tmp_path / "other")
    assert import_path(other, folder).changes == {"added": 65}
    again = flow.build(other)
    columns = set(RecipeTable.schema.names) - {"ingredient_ids"}  # Each workspace numbers its entries itself.
    assert list(RecipeTable(again).rows(*columns)) == list(RecipeTable(version).rows(*columns))
    assert contents(other.root / "photos") == contents(workspace.root / "photos")
    for each in (other, workspace):
        assert import_path(each, folder).changes == {"unchanged": 65}


def test_an_export_brings_back_nothing_that_was_taken_down(workspace, version, command, tmp_path):
    export(workspace, folder := tmp_path / "export")
    command("forget", list(RecipeTable(version).id)[-1])
    command("forget", "--source", "a|<b>")
    counts = import_path(workspace, folder)
    assert (counts.changes, counts.rejected) == ({"unchanged": 63}, {"taken_down": 2})
    assert not list(workspace.root.glob("photos/*/*.heic"))


def test_an_export_can_replace_an_earlier_one_under_one_name(workspace, version, tmp_path):
    other = Workspace(tmp_path / "other")
    for name, where in (("all", None), ("some", "split = 'test'")):
        export(workspace, tmp_path / name, ExportOptions(where=where))
        import_path(other, tmp_path / name, ImportOptions("theirs", replace=True))
    summary = flow.build(other).summary
    assert summary["sources"] == {"theirs": version.summary["splits"]["test"]} == {"theirs": summary["splits"]["test"]}


@pytest.mark.parametrize("form", formats.FORMATS)
def test_an_export_that_is_not_whole_is_refused(workspace, dataset, tmp_path, form):
    export(workspace, folder := tmp_path / "export", ExportOptions(format=form))
    other, shard = Workspace(tmp_path / "other"), min(folder.glob("data/test-*"))
    shard.write_bytes(shard.read_bytes()[:1000])
    with pytest.raises(DishlensError, match=f"{shard.name} is not as `export` wrote it"):
        import_path(other, folder)
    shard.unlink()
    with pytest.raises(DishlensError, match=f"it lacks data/{shard.name}"):
        import_path(other, folder)


def test_a_condition_chooses_the_rows_and_both_formats_carry_their_vectors(workspace, dataset, configure, tmp_path):
    workspace, where = configure('[train]\ndefault_models = ["cca"]'), "split = 'train' and title like 'lemon%'"
    for form in formats.FORMATS:
        export(workspace, tmp_path / form, ExportOptions(where=where, features=True, format=form))
    rows = {row["id"]: row for row in pq.read_table(tmp_path / "parquet/data/train-00000.parquet").to_pylist()}
    recipes = RecipeTable(DatasetVersion.require(workspace)).rows()
    assert rows.keys() == {row["id"] for row in recipes if row["split"] == "train" and row["title"][:5] == "lemon"}
    assert len({tuple(row["photo_vector"]) for row in rows.values()}) == len(rows) == 10

    shards = webdataset.WebDataset(f"{tmp_path}/webdataset/data/train-{{00000..00007}}.tar", shardshuffle=False)
    samples = list(shards.decode("pilrgb").to_tuple("__key__", "jpg", "txt", "npy"))
    assert len(samples) == sum(json.loads((tmp_path / "webdataset/data/sizes.json").read_text()).values()) == 10
    for key, photo, title, vector in samples:
        assert (photo.size, title) == ((96, 96), rows[key]["title"])
        assert np.array_equal(vector, rows[key]["photo_vector"])


@pytest.mark.parametrize("form", formats.FORMATS)
def test_mlcroissant_validates_the_metadata_and_reads_the_records(workspace, version, tmp_path, form):
    export(workspace, tmp_path / "export", ExportOptions(format=form))
    described = mlcroissant.Dataset(tmp_path / "export" / "croissant.json")
    assert not described.metadata.issues.errors and not described.metadata.issues.warnings
    assert len(list(described.records("vocabulary"))) == version.summary["vocabulary_size"]
    if form == "parquet":
        records = {each["recipes/id"].decode(): each["recipes/image"].size for each in described.records("recipes")}
        assert records == {row["id"]: (row["photo_width"], row["photo_height"]) for row in RecipeTable(version).rows()}


def test_a_url_goes_to_its_store_and_never_becomes_a_folder(workspace, dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(workspace, f"memory://{tmp_path.name}/recipes")
    assert dataset in fsspec.filesystem("memory").read_text(f"{tmp_path.name}/recipes/README.md")
    export(workspace, (tmp_path / "a b").as_uri())
    for target, cause in (("nosuch://place/x", "nosuch"), ("https://127.0.0.1/x", "web address"), ("s3:/x", "a URL")):
        with pytest.raises(DishlensError, match=cause):
            export(workspace, target)
    assert {path.name for path in Path().iterdir()} == {"workspace", "a b"}
