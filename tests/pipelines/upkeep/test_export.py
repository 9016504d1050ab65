import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from pipelines import flow
from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.tables import iter_rows
from pipelines.upkeep import export as exporting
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


def test_datasets_loads_the_export_offline(workspace, dataset, save_table, recipe_rows, picture, tmp_path, monkeypatch):
    table = save_table(recipe_rows([1], image="phone.heic"))
    picture(1).save(table / "images" / "phone.heic")
    import_path(workspace, table, ImportOptions("a|<b>"))
    version = flow.build(workspace)
    monkeypatch.setattr(exporting, "ROWS_PER_GROUP", 15)
    monkeypatch.setattr(exporting, "BYTES_PER_FILE", 1)
    exporting.export(workspace, folder := tmp_path / "new" / "export")

    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    loaded = subprocess.run([sys.executable, "-c", LOAD, folder], env=offline, capture_output=True, text=True)
    assert loaded.returncode == 0, loaded.stderr
    assert json.loads(loaded.stdout) == {
        row["id"]: [
            exporting.SPLIT_NAMES[row["split"]],
            row["ingredients"],
            row["ingredient_vector"].hex(),
            list(Image.open(workspace.root / row["photo"]).size),
            "PNG" if row["photo"].endswith(".png") else "JPEG",
        ]
        for row in iter_rows(version.path / "recipes.parquet")
    }
    assert len(list(folder.glob("data/train-*"))) == 3
    card = (folder / "README.md").read_text()
    assert version.key in card and r"| a\|\<b\> | 1 |" in card


def test_an_export_is_whole_or_absent_and_overwrites_nothing(workspace, dataset, command, tmp_path):
    (folder := tmp_path / "exports" / "empty").mkdir(parents=True)
    assert json.loads(command("export", folder, dataset, "--json").stdout)["rows"] == 64
    assert {path.name for path in folder.iterdir()} == {"README.md", "data", "vocabulary.parquet"}
    for target, version in ((folder, None), (workspace.root / "export", None), (tmp_path / "other", "0123")):
        with pytest.raises(UsageError):
            exporting.export(workspace, target, version)
    max(workspace.root.glob("photos/*/*")).write_bytes(b"damaged")
    with pytest.raises(DishlensError, match="dishlens verify"):
        exporting.export(workspace, folder.with_name("second"))
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("exists", [False, True])
def test_a_rerun_finishes_a_killed_export(workspace, dataset, tmp_path, exists):
    folder = tmp_path / "exports" / "recipes"
    (folder if exists else folder.parent).mkdir(parents=True)
    Job(workspace.root, "export", folder, trouble=Trouble("kill", "export", 5), watched=folder.parent).finish(-9)
    assert list(folder.parent.rglob("*.parquet"))
    exporting.export(workspace, folder)
    assert (folder / "README.md").exists() and not list(folder.parent.rglob(".*"))
