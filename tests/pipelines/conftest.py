import json
import shutil

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

from pipelines import flow
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.verify import Verification
from tests.pipelines.jobs import Job
from tests.training.stand_ins import write_siglip

COLOURS = {"tomato": (220, 30, 30), "spinach": (30, 160, 40), "blueberry": (40, 40, 200), "lemon": (240, 230, 40)}
EXTRAS = ["rice", "butter", "garlic", "honey", "milk", "flour", "onion", "celery", "almond", "bacon", "tofu", "thyme"]
SETTINGS = """
preset = "cpu"
[features]
backbone = "test_resnet"
weights = "backbone.safetensors"
size = 64
shard_size = 16
"""


@pytest.fixture(scope="session")
def write_table():
    """Writes recipes whose photos have the colour of their first ingredient."""

    def write(folder, splits, seed=0):
        random = np.random.default_rng(seed)
        (folder / "images").mkdir(parents=True)
        with (folder / "recipes.jsonl").open("w") as file:
            for number, split in enumerate(splits):
                key, main = f"dish-{seed}-{number}", list(COLOURS)[number % len(COLOURS)]
                extras = random.choice(EXTRAS, 4, replace=False)
                pixels = (COLOURS[main] + random.normal(scale=25, size=(12, 12, 3))).clip(0, 255).astype(np.uint8)
                Image.fromarray(pixels).resize((96, 96)).save(folder / "images" / f"{key}.png")
                lines = [f"{random.integers(1, 999)} g {name}" for name in (main, *extras)]
                row = {"id": key, "title": f"{main} soup with {extras[0]}", "ingredients": lines, "split": split}
                print(json.dumps({**row, "image": f"{key}.png"}), file=file)
        return folder

    return write


@pytest.fixture(scope="session")
def built(tmp_path_factory, write_table):
    """A workspace with a dataset of 64 recipes, and a tiny backbone of random weights that needs no download."""
    root = tmp_path_factory.mktemp("built")
    (root / "dishlens.toml").write_text(SETTINGS)
    torch.manual_seed(0)
    save_file(timm.create_model("test_resnet").state_dict(), root / "backbone.safetensors")
    table = write_table(tmp_path_factory.mktemp("table"), ["train"] * 40 + ["val"] * 12 + ["test"] * 12)
    import_path(Workspace(root), table)
    flow.build(Workspace(root))
    return root


@pytest.fixture
def dataset(built, workspace):
    """The key of that dataset, in a copy that is the test's own workspace."""
    shutil.copytree(built, workspace.root, dirs_exist_ok=True)
    return DatasetVersion.require(workspace).key


@pytest.fixture
def configure(workspace):
    """The test's workspace, opened again with more settings."""

    def reopen(more="", replacing=("", "")):
        (workspace.root / "dishlens.toml").write_text(SETTINGS.replace(*replacing) + more)
        return Workspace(workspace.root)

    return reopen


MODELS = ["cca", "common-3", "nearest"]


@pytest.fixture(scope="session")
def trained_once(built, tmp_path_factory):
    root = shutil.copytree(built, tmp_path_factory.mktemp("trained") / "workspace")
    workspace = Workspace(root)
    flow.retrain(workspace, DatasetVersion.current(workspace).key, MODELS)
    return root


@pytest.fixture
def served(trained_once, workspace):
    """The test's workspace, with a dataset, promoted models and a report."""
    shutil.copytree(trained_once, workspace.root, dirs_exist_ok=True)
    return workspace


@pytest.fixture
def grow(write_table, tmp_path):
    """Adds a source of new recipes, and gives the new dataset version."""

    def add(workspace, seed, splits=("train", "train", "val", "val")):
        import_path(workspace, write_table(tmp_path / f"more-{seed}", splits, seed), ImportOptions(f"more-{seed}"))
        return flow.build(workspace)

    return add


@pytest.fixture
def command(workspace):
    """Like `cli`, but quick for commands that load torch."""
    return lambda *arguments, status=0: Job(workspace.root, *arguments).finish(status)


@pytest.fixture(scope="session")
def faults():
    def find(workspace):
        check = Verification(workspace)
        check.run()
        return check.faults

    return find


@pytest.fixture(scope="session")
def contents():
    """The bytes of each file under a folder, but for the locks."""

    def read(root):
        files = (path for path in root.rglob("*") if path.is_file() and "locks" not in path.parts)
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}

    return read


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    return write_siglip(tmp_path_factory.mktemp("siglip"))
