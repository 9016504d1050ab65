import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score

from training.encoders.finetuning import heads, probe
from training.encoders.finetuning.labels import UNLABELLED, Labels, average_precision, score_heads
from training.encoders.finetuning.schedule import Schedule
from training.encoders.finetuning.tuner import FineTuner
from training.model import Run
from training.options import EncoderSpec


def schedule(photos, batch_size=4, epochs=2):
    return Schedule(photos, epochs, batch_size, learning_rate=1e-3, frozen=0.75, size=64, seed=0)


def labels(categories, ingredients):
    def read(row, side):
        return Image.new("RGB", (50, 40), (60 * row, 0, 0))

    return Labels(read, ["soup", "pie"], np.array(categories), ["leek", "egg"], np.array(ingredients))


@pytest.mark.parametrize(("photos", "batch_size"), [(2, 32), (3, 2), (33, 32), (100, 7)])
def test_an_epoch_sees_each_photo_once_and_none_alone(photos, batch_size):
    plan = schedule(photos, batch_size)
    batches = [plan.rows(step) for step in range(plan.steps_per_epoch, plan.steps)]
    assert sorted(np.concatenate(batches)) == list(range(photos))
    assert min(map(len, batches)) >= 2


def test_snapshots_are_dense_at_the_start():
    assert schedule(160).snapshots(5) == [0, 10, 20, 40, 80]
    assert schedule(2, epochs=1).snapshots(5) == [0, 1]


def test_average_precision_agrees_with_scikit_learn_on_ties():
    random = np.random.default_rng(0)
    present, scores = random.random(200) < 0.2, random.normal(size=200).round(1)
    assert average_precision(present, scores) == pytest.approx(average_precision_score(present, scores))


def test_a_photo_without_a_category_counts_for_ingredients_alone():
    truth = labels([0, UNLABELLED, 0], [[1, 0], [0, 0], [1, 0]])
    categories, ingredients = np.array([[2.0, 0], [9, 0], [0, 1]]), np.array([[3.0, 0], [2, 0], [1, 0]])
    scores = score_heads(truth, categories, ingredients)
    assert scores == {"accuracy": 0.5, "classes": {"soup": 0.5, "pie": None}, "ingredient_map": pytest.approx(5 / 6)}
    loss = heads.loss(torch.tensor([[9.0, 0]]), torch.zeros(1, 2), truth, np.array([1]))
    assert loss.item() == pytest.approx(heads.INGREDIENT_WEIGHT * 2 * np.log(2))


def test_the_probe_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(probe, "RIDGES", (1.0,))
    random = np.random.default_rng(0)
    categories = random.integers(3, size=300)
    vectors = random.normal(size=(300, 8)) + np.eye(3, 8)[categories]
    train, test = (vectors[:100], categories[:100]), (vectors[100:], categories[100:])
    ridge = Ridge(alpha=100 * train[0].var(axis=0).mean()).fit(train[0], np.eye(3)[train[1]])
    assert probe.probe_hits(train, train, test).tolist() == (ridge.predict(test[0]).argmax(axis=1) == test[1]).tolist()


@pytest.mark.parametrize(("name", "size"), [("alexnet", 64), ("test_vit", 96)])
def test_other_kinds_of_network_are_tuned_too(name, size):
    data = labels([0, 1, 0, 1], [[1, 0], [0, 1], [1, 1], [0, 1]])
    tuner = FineTuner(EncoderSpec(name=name, size=size), None, data, data, schedule(4, epochs=1), Run(name))
    layers = list(tuner.model.trunk.parameters())
    first, last = layers[0].clone(), layers[-1].clone()
    tuner.advance(1)
    assert torch.equal(layers[0], first) and not torch.equal(layers[-1], last)
    assert tuner.curve[0].keys() == {"epoch", "loss", "accuracy", "ingredient_map"}
