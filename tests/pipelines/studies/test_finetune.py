import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from pipelines.errors import DishlensError
from pipelines.features.backbones import backbone_of
from pipelines.features.stage import stored_features
from pipelines.models.finetuning.labelled_photos import food101_material, recipe_material
from pipelines.models.finetuning.stage import finetune
from pipelines.models.train import train_model
from pipelines.settings.studies import FinetuneSettings, StudySettings
from pipelines.store.files import read_json
from pipelines.store.kinds import BackboneVersion, DatasetVersion
from pipelines.store.tables import read_table
from pipelines.store.workspace import Workspace
from training.encoders.finetuning.tuner import FineTuner

USE = 'finetuned = "recipes"\n'


def recipes_of(workspace):
    return read_table(
        DatasetVersion.require(workspace).path / "recipes.parquet", ["photo", "split", "ingredients"]
    ).to_pylist()


def weights_of(backbone):
    return load_file(backbone.path / "weights.safetensors")


def test_baselines_read_the_ingredient_head_and_san_the_grid(small, dataset):
    weights = weights_of(finetune(small()))
    workspace = small(features=USE)
    photos = [recipe["photo"] for recipe in recipes_of(workspace)[:4]]
    arrays = stored_features(workspace, backbone_of(workspace), photos)
    grid, pooled = (torch.from_numpy(arrays[name][np.arange(4)]).float() for name in ("grid", "pooled"))
    layer = [weights[f"heads.ingredient_hidden.0.{name}"] for name in ("weight", "bias")]
    expected = torch.nn.functional.linear(grid.mean(dim=1), *layer).relu()
    assert expected.max() > 0.1
    assert torch.allclose(pooled, expected, rtol=0.03, atol=0.02 * expected.max())
    assert train_model(workspace, dataset, "cca").summary["encoders"][0]["kind"] == "finetuned"


def test_the_heads_learn_from_the_training_split_alone(small, monkeypatch):
    workspace, read = small(), set()
    monkeypatch.setattr("pipelines.models.finetuning.labelled_photos.read_photo", lambda path, at_least: read.add(path))
    material = recipe_material(workspace, DatasetVersion.require(workspace), FinetuneSettings())
    train = [recipe for recipe in recipes_of(workspace) if recipe["split"] == "train"]
    for row, recipe in enumerate(train):
        material.train.read(row, 64)
        labelled = np.array(material.train.ingredient_names)[material.train.ingredients[row] == 1]
        assert set(labelled) == set(recipe["ingredients"])
    assert len(material.train) == len(train)
    assert read == {workspace.root / recipe["photo"] for recipe in train}
    assert material.train.category_names == ["soup"]
    assert material.facts["categories_from_titles"] == len(train)


def test_food101_is_learnt_and_leaves_snapshots(small, food101):
    workspace = small()
    backbone = finetune(workspace, food101)
    start, middle, end = BackboneVersion.history(workspace)
    assert [each.inputs["step"] for each in (start, middle, end)] == [0, 6, 12]
    assert end == backbone
    assert end.summary["scores"]["accuracy"] > max(0.6, start.summary["scores"]["accuracy"])
    assert read_json(end.path / "labels.json")["categories"] == ["red", "green", "blue"]
    given, first, last = load_file(workspace.root / "backbone.safetensors"), weights_of(start), weights_of(end)
    assert all(torch.equal(first[name], value) for name, value in given.items() if not name.startswith("fc."))
    assert all(torch.equal(last[name], given[name]) for name in given if name.startswith(("conv1", "layer1")))
    assert not torch.equal(last["layer4.0.conv1.weight"], given["layer4.0.conv1.weight"])
    assert backbone_of(small(features=f'finetuned = "{middle.key}"\n')).weights == middle.key


def test_a_killed_run_resumes_to_the_same_weights(small, food101, monkeypatch):
    workspace = small()
    whole = finetune(workspace, food101)
    expected, curve = weights_of(whole), whole.summary["curve"]
    shutil.rmtree(workspace.root / "backbones")
    step, seen = FineTuner._step, []

    def dying(self, number, batch):
        seen.append(number)
        if len(seen) == 9:
            raise KeyboardInterrupt
        return step(self, number, batch)

    monkeypatch.setattr(FineTuner, "_step", dying)
    monkeypatch.setattr("training.encoders.finetuning.tuner.SECONDS_BETWEEN_CHECKPOINTS", -1)
    with pytest.raises(KeyboardInterrupt):
        finetune(workspace, food101)
    resumed = finetune(workspace, food101)
    assert seen == [*range(9), *range(8, 12)]
    assert all(torch.equal(value, expected[name]) for name, value in weights_of(resumed).items())
    assert resumed.summary["curve"] == curve
    assert list((workspace.root / "checkpoints").iterdir()) == []


def test_the_key_follows_content_and_settings_not_places(small, food101, tmp_path):
    first = finetune(small(), food101)
    moved = food101.rename(tmp_path / "elsewhere")
    assert finetune(small("snapshots = 3", "snapshots = 2"), moved) == first
    assert finetune(small("epochs = 4", "epochs = 1"), moved) != first
    shutil.copyfile(moved / "images/red/0.jpg", moved / "images/red/1.jpg")
    assert finetune(small(), moved) != first


def test_the_name_survives_a_move_of_the_workspace(small, cli, dataset, tmp_path):
    workspace = small("epochs = 4", "epochs = 1", features=USE)
    printed = json.loads(cli("finetune", "--json").stdout)
    assert printed["scores"].keys() == {"accuracy", "ingredient_map"}
    moved = Workspace(workspace.root.rename(tmp_path / "moved"))
    assert train_model(moved, dataset, "nearest").summary["encoders"][0]["weights"] == printed["key"]


def test_a_name_that_would_mislead_is_an_error(small, configure):
    with pytest.raises(DishlensError, match="Run `dishlens finetune`"):
        backbone_of(small(features=USE))
    finetune(small("epochs = 4", "epochs = 1"))
    with pytest.raises(DishlensError, match="was fine-tuned from test_resnet"):
        backbone_of(configure(USE, replacing=("test_resnet", "resnet18")))
    with pytest.raises(DishlensError, match=r"features\.finetuned"):
        backbone_of(configure('finetuned = "../models"\n'))


def test_a_damaged_photo_is_named(small, food101):
    (food101 / "images/green/3.jpg").write_bytes(b"not a photo")
    with pytest.raises(DishlensError, match=r"green/3\.jpg"):
        finetune(small(), food101)


def test_a_cut_of_food101_keeps_the_classes_even(food101):
    material = food101_material(food101, FinetuneSettings(food101_photos=18))
    assert np.bincount(material.train.categories).tolist() == [6, 6, 6]
    assert np.bincount(material.held_out.categories).tolist() == [2, 2, 2]


def test_the_paper_preset_fills_in_what_the_user_left_unset():
    settings = FinetuneSettings(epochs=2).at("paper")
    assert (settings.epochs, settings.frozen, settings.categories, settings.ingredients) == (2, 0, 172, 353)
    assert StudySettings().at("paper").backbones == ("alexnet", "vgg16")
    assert StudySettings().at("cpu") == StudySettings()
