import pytest
import torch

from tests.training import stand_ins
from training.registry import MODELS


@pytest.fixture(scope="session")
def make_pairs():
    return stand_ins.make_pairs


@pytest.fixture(scope="session")
def make_model():
    """An untrained model with small layers."""

    def make(name, train, **overrides):
        entry = MODELS[name]
        small = {"dimensions": 16, "attention_size": 8, "hidden_size": 32, "dropout": 0.0, "learning_rate": 0.01}
        known = {key: value for key, value in small.items() if key in type(entry.defaults).model_fields}
        options = entry.options("cpu", known | overrides)
        torch.manual_seed(0)
        return entry.load()(options, entry.load().plan(options, train)).eval()

    return make
