import numpy as np
import pytest
import torch

from training.data import Pairs, Photos, Recipes
from training.registry import MODELS

FOODS = ["apple", "beef", "corn", "duck", "egg", "fig", "ginger", "ham", "kale", "lime", "mint", "oat"]


@pytest.fixture(scope="session")
def make_pairs():
    """Pairs whose photo shows each of three ingredients in a region of its own, and whose title names two."""
    looks = np.random.default_rng(0).normal(size=(len(FOODS), 16))

    def make(count, seed=0):
        random = np.random.default_rng(seed)
        chosen = np.sort(random.random((count, len(FOODS))).argsort(axis=1)[:, :3], axis=1)
        bits = np.zeros((count, len(FOODS)), np.uint8)
        np.put_along_axis(bits, chosen, 1, axis=1)
        grid = random.normal(scale=0.1, size=(count, 4, 16))
        grid[:, :3] += looks[chosen]
        titles = [f"Roast {FOODS[first]} with {FOODS[second]}" for first, second, _ in chosen]
        columns = {"id": [f"r{row}" for row in range(count)], "title": titles}
        rows = np.arange(count)
        photos = Photos(rows, {"grid": grid.astype(np.float16), "pooled": grid.mean(axis=1).astype(np.float16)})
        recipes = Recipes(rows, np.packbits(bits, axis=1), len(FOODS), lambda name, at: [columns[name][i] for i in at])
        return Pairs(rows, photos, recipes)

    return make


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
