"""Promotion's rules, on stored models whose score on each validation pair is given."""

from statistics import fmean

import numpy as np
import pytest

from pipelines.models import comparison
from pipelines.models.promote import overview, promote_best
from pipelines.store import artifacts
from pipelines.store.kinds import TrainedModel
from training.registry import MODELS

BASE, NOISE = np.random.default_rng(0).random((2, 32))
NOISE -= NOISE.mean()


@pytest.fixture
def model(workspace, monkeypatch):
    scores = {}
    monkeypatch.setattr(comparison, "_pair_scores", lambda workspace, model, dataset: scores[model.key])

    def store(name, gain, dataset="old", pairs=32):
        values = (BASE + NOISE * bool(gain) / 4 + gain)[:pairs].tolist()
        summary = {
            "name": name,
            "task": "captions",
            "criterion": "cider_d",
            "validation": {"cider_d": fmean(values)},
            "pairs": {"val": pairs},
            "encoders": [] if name.startswith("common") else [{}],
        }
        spec = artifacts.Spec(TrainedModel, MODELS[name].revision, {"dataset": dataset, "model": name}, {"gain": gain})
        key = artifacts.ensure(workspace, spec, lambda folder: summary).key
        scores[key] = values
        return key

    return store


@pytest.mark.parametrize(
    ("newcomers", "winner", "reason"),
    [
        ([("titler", 0.005)], None, "only candidate"),
        ([("nic", 0.005)], None, "only candidate"),
        ([("titler", 0.2)], 0, "was better than nic"),
        ([("common-3", 0.2)], None, "only candidate"),
        ([("nic", -0.005, "new")], 0, "learned from newer data, and was no worse"),
        ([("mrnn", 0.005, "new")], None, "only candidate"),
        ([("nic", -0.2, "new")], None, "only candidate"),
        ([("nic", 0, "new"), ("mrnn", 0.005, "new")], 0, "no worse"),
        ([("nic", 0, "new"), ("mrnn", 0.005, "new"), ("titler", 0.2, "new")], 2, "on 32 validation pairs"),
    ],
)
def test_a_newcomer_needs_evidence(workspace, model, newcomers, winner, reason):
    promote_best(workspace, [holder := model("nic", 0)])
    keys = [model(*each) for each in newcomers]
    for _ in range(2):
        assert promote_best(workspace, keys)["captions"].key == (holder if winner is None else keys[winner])
    history = overview(workspace)["history"]
    assert len(history) == (1 if winner is None else 2) and reason in history[-1]["reason"]


def test_at_first_the_best_wins_by_any_margin(workspace, model):
    keys = [model("titler", 0), model("nic", 0.005), model("common-3", 0.2)]
    assert promote_best(workspace, keys)["captions"].key == keys[1]


def test_a_win_on_a_few_pairs_is_no_evidence(workspace, model):
    promote_best(workspace, [holder := model("nic", 0, pairs=3)])
    assert promote_best(workspace, [model("titler", 0.5, pairs=3)])["captions"].key == holder
