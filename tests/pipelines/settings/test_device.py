"""The `device` setting, from the preset to the stored features."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pipelines import flow
from pipelines.features import store as stores
from pipelines.features.store import FeatureStore
from pipelines.models.lookup import find_model
from pipelines.models.train import job_of
from pipelines.settings import GPU_PRESET, Settings
from pipelines.store import artifacts
from pipelines.store.kinds import DatasetVersion, FeatureShard
from pipelines.store.workspace import Workspace
from pipelines.upkeep.status import workspace_status

ON_THE_SIMULATED_DEVICE = """
import sys
from pathlib import Path

from pipelines import flow, settings
from pipelines.serving.finder import RecipeFinder
from pipelines.serving.writer import TitleWriter
from pipelines.store.workspace import Workspace
from tests.training import second_device

second_device.install()
settings.choose_device = lambda setting: second_device.NAME
workspace = Workspace(Path(sys.argv[1]))
flow.STAGES["train"].run(workspace, sys.argv[2], "nearest")
assert second_device.calls["conv2d"] and second_device.calls["var_mean"]
finder, photo = RecipeFinder(workspace), next(workspace.root.glob("photos/*/*"))
assert finder.index.device.type == finder.model.device.type == second_device.NAME
assert len(next(finder.search([photo], 3))) == 3 and next(TitleWriter(workspace, "nearest").caption([photo]))
"""


@pytest.fixture
def machine(monkeypatch):
    """From now on, this machine has that device and precision."""

    def become(device, precision="bfloat16"):
        monkeypatch.setattr("pipelines.settings.choose_device", lambda setting: device)
        monkeypatch.setattr(stores, "precision_of", lambda device: precision)

    return become


def add(store, items, value):
    store.add(items, [{"pooled": np.full((len(items), 1), value)}])


def read(store, items):
    return store.open(items)["pooled"][np.arange(len(items))][:, 0].tolist()


@pytest.mark.parametrize(
    ("setting", "found", "preset"),
    [("auto", "cpu", "cpu"), ("auto", "cuda", GPU_PRESET), ("cpu", None, "cpu"), ("mps", None, GPU_PRESET)],
)
def test_the_device_decides_the_preset_unless_one_is_named(machine, setting, found, preset):
    machine(found)
    assert Settings(device=setting).active_preset == preset
    assert Settings(device=setting, preset="paper").active_preset == "paper"
    assert Settings(device=setting, preset="quality").active_preset == ("quality" if preset == "cpu" else preset)


def test_a_missing_device_stops_only_what_needs_it(served, configure, command):
    configure(replacing=("[features]", 'device = "mps"\n[features]'))
    assert "no Apple GPU" in command("train", "pls", status=1).stderr
    assert "no Apple GPU" in command("search", next(served.root.glob("photos/*/*")), status=1).stderr
    assert json.loads(command("status", "--json").stdout)["mistake"] is None


def test_a_task_keeps_to_the_preset_of_its_run(workspace, machine):
    machine("cuda")
    preset = flow.STAGES[flow.PRESET].run(workspace)
    machine("cpu")
    assert Workspace(workspace.root, preset).settings.active_preset == GPU_PRESET != workspace.settings.active_preset
    assert Workspace(workspace.root, "quality").settings.possible_presets == ("quality",)


def test_status_knows_a_gpu_worker_s_models_without_asking_for_a_device(dataset, configure, monkeypatch):
    workspace = configure('[train]\ndefault_models = ["cca", "san"]\n', ('preset = "cpu"', ""))
    flow.STAGES["train"].run(Workspace(workspace.root, "cpu"), dataset, "cca")
    monkeypatch.setattr("pipelines.settings.choose_device", None)
    assert workspace_status(workspace)["out_of_date"] == ["san", "evaluation", "report"]
    job = job_of(Workspace(workspace.root, GPU_PRESET), dataset, "san")
    artifacts.ensure(workspace, job.spec, lambda folder: {"name": "san", "validation": {}})
    assert workspace_status(workspace)["out_of_date"] == ["evaluation", "report"]


def test_each_device_and_precision_has_vectors_of_its_own(workspace, machine):
    store = FeatureStore(workspace, "encoder")
    machines = [("cpu", "float32"), ("cpu", "bfloat16"), ("cuda", "bfloat16"), ("cuda", "float16")]
    for value, each in enumerate(machines):
        machine(*each)
        assert store.missing("ab") == ["a", "b"]
        add(store, ["a", "b"], value)
    store.drop(lambda item: item == "a")
    for value, each in enumerate(machines):
        machine(*each)
        assert (store.missing("ab"), read(store, ["b"])) == (["a"], [value])
        assert read(FeatureStore(workspace, "encoder", any_device=True), ["b"]) == [value]
    machine("mps", "float32")
    assert (store.missing("b"), FeatureStore(workspace, "encoder", any_device=True).missing("b")) == (["b"], [])


def test_a_shard_that_names_no_device_serves_processors_alone(workspace, machine):
    store = FeatureStore(workspace, "encoder")
    machine("cpu", "float32")
    add(store, ["a", "b"], 7)
    (manifest,) = store.folder.glob("*/manifest.json")
    assert FeatureShard(manifest.parent).inputs.keys() == {"encoder", "items"}  # So its key is as it always was.
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "summary": {"rows": 2}}))
    store.drop(lambda item: item == "a")
    for precision in ("float32", "bfloat16"):
        machine("cpu", precision)
        assert read(store, ["b"]) == [7]
    machine("cuda")
    assert store.missing("b") == ["b"]


def test_the_stages_work_on_the_chosen_device(served):
    key = DatasetVersion.require(served).key
    shutil.rmtree(find_model(served, key, "nearest").path)
    command = [sys.executable, "-c", ON_THE_SIMULATED_DEVICE, served.root, key]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    labels = {shard.summary["computed_on"].partition("-")[0] for shard in FeatureShard.history(served)}
    assert labels == {"cpu", "simulated"}
