from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from sklearn.cross_decomposition import CCA, PLSSVD

from training.captioning.decoders import RARE, common_words
from training.errors import CollapseError
from training.evaluation import evaluate_model
from training.model import Run
from training.retrieval.devise import Devise

RETRIEVERS = ["cca", "pls", "devise", "san", "san-cosine"]
CONSTANT = ["common-3", "common-bigram", "common-trigram"]
CAPTIONERS = ["nearest", "mrnn", "nic"]


def retitled(pairs, titles):
    return replace(pairs, all_recipes=replace(pairs.all_recipes, fetch=lambda _, rows: [titles[row] for row in rows]))


class Killed(Exception):
    pass


class Memory:
    """A checkpoint whose process dies right after a given number of saves."""

    def __init__(self, saves):
        self.saves, self.state = saves, None

    def load(self):
        return self.state

    def save(self, state):
        self.saves, self.state = self.saves - 1, state
        if not self.saves:
            raise Killed


@pytest.mark.parametrize("name", RETRIEVERS)
def test_retrievers_learn(make_pairs, make_model, name):
    train = make_pairs(400)
    rate = {"learning_rate": 0.08} if name == "san" else {}  # On so few pairs, san takes an eighth of its rate.
    model = make_model(name, train, **rate)
    model.fit(train, make_pairs(30, seed=1), Run(name))
    metrics = evaluate_model(name, model, make_pairs(60, seed=2), 50, seed=0)[name]["metrics"]
    assert (metrics["queries"], metrics["gallery"]) == (50, 60)
    assert metrics["mrr"] > 3 * metrics["chance"]["mrr"]


@pytest.mark.parametrize("name", CAPTIONERS)
def test_captioners_learn_from_the_photo(make_pairs, make_model, name):
    train = make_pairs(400)
    model = make_model(name, train)
    model.fit(train, make_pairs(30, seed=1), Run(name))
    results = evaluate_model(name, model, make_pairs(40, seed=2), 40, seed=0)
    assert results[name]["metrics"]["cider_d"] > 2 * results[f"{name}:shuffled"]["metrics"]["cider_d"]


@pytest.mark.parametrize(("count", "held_out"), [(2, 0), (3, 1), (12, 0)])
@pytest.mark.parametrize("name", RETRIEVERS + CONSTANT + CAPTIONERS)
def test_tiny_data_is_not_a_collapse(make_pairs, make_model, name, count, held_out):
    train = make_pairs(count)
    model = make_model(name, train)
    model.fit(train, make_pairs(1, seed=1)[:held_out], Run(name))
    answer = evaluate_model(name, model, make_pairs(1, seed=2), 10, seed=0)[name]["examples"]["r0"]
    assert np.isfinite(answer["top"][0]["score"]) if name in RETRIEVERS else answer.strip()


def test_constant_baselines_count_words_and_runs(make_pairs, make_model):
    pairs = retitled(make_pairs(4), ["Apple Pie with Cream", "Hot apple pie", "Hot Apple Pie", "Pie"])
    titles = [make_model(name, pairs).caption(pairs.photos[:1])[0] for name in CONSTANT]
    assert titles == ["pie apple hot", "apple pie", "hot apple pie"]


@pytest.mark.parametrize(
    ("name", "reference", "settings"),
    [
        ("cca", CCA(3, scale=False, tol=1e-12, max_iter=20_000), {"photo_ridge": 1e-9, "recipe_ridge": 1e-9}),
        ("pls", PLSSVD(3, scale=False), {}),
    ],
)
def test_linear_models_find_the_directions_of_scikit_learn(make_pairs, make_model, name, reference, settings):
    pairs = make_pairs(300)
    pairs.all_photos.arrays["pooled"] += np.random.default_rng(1).normal(size=(300, 16)) * np.linspace(0.1, 2, 16)
    model = make_model(name, pairs, dimensions=3, **settings)
    model.fit(pairs, pairs[:0], Run(name))
    expected = reference.fit_transform(model.features(pairs.photos).double().numpy(), pairs.recipes.bits())
    for ours, theirs in zip((model.project(pairs.photos), model.index(pairs.recipes)), expected, strict=True):
        assert abs(np.corrcoef(ours.T, theirs.T).diagonal(3)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", ["san-cosine", "nic"])
def test_a_resumed_run_ends_as_an_undisturbed_one(make_pairs, make_model, name):
    train, val, checkpoint = make_pairs(60), make_pairs(20, seed=1), Memory(saves=2)
    whole, killed, resumed, reseeded = (make_model(name, train, epochs=4, dropout=0.3) for _ in range(4))
    curve = whole.fit(train, val, Run(name))
    with pytest.raises(Killed):
        killed.fit(train, val, Run(name, checkpoint=checkpoint))
    assert resumed.fit(train, val, Run(name, checkpoint=checkpoint)) == curve
    assert checkpoint.saves == -2
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    assert reseeded.fit(train, val, Run(name, seed=1)) != curve


def test_a_damaged_checkpoint_starts_the_run_again(make_pairs, make_model):
    train, checkpoint = make_pairs(20), Memory(saves=0)
    checkpoint.state = b"cut off"
    assert len(make_model("devise", train, epochs=2).fit(train, train, Run("devise", checkpoint=checkpoint))) == 2


def test_a_run_stops_early_and_keeps_its_best_epoch(make_pairs, make_model):
    train, val = make_pairs(30), make_pairs(30, seed=1)
    model = make_model("nic", train, epochs=100, patience=2, min_count=1)
    curve = [epoch["val_perplexity"] for epoch in model.fit(train, val, Run("nic"))]
    assert len(curve) == np.argmin(curve) + 1 + 2 < 100
    assert model.perplexity(val) == pytest.approx(min(curve))


def test_constant_scores_fail_with_advice(make_pairs, make_model):
    train = make_pairs(100)
    model = make_model("san", train, optimizer="sgd", learning_rate=1000.0, weight_decay=0.0)
    with pytest.raises(CollapseError, match=r"same score.*train\.models.*learning_rate"):
        model.fit(train, train[:20], Run("san"))


def test_a_stuck_loss_fails(make_pairs, make_model, monkeypatch):
    train = make_pairs(400)
    monkeypatch.setattr(Devise, "loss", lambda self, batch: 0.2 + 0 * self.recipe_path.bias.sum())
    with pytest.raises(CollapseError, match=r"stuck at 0\.2"):
        make_model("devise", train, batch_size=4, epochs=3).fit(train, train[:0], Run("devise"))


def test_a_diverging_run_fails(make_pairs, make_model):
    train = make_pairs(100)
    with pytest.raises(CollapseError, match="not finite"):
        make_model("mrnn", train, learning_rate=1e4).fit(train, train[:20], Run("mrnn"))


def test_rare_words_are_dropped_unless_little_would_be_left():
    assert common_words(Counter(pie=9, apple=5, quince=4), 5) == ["apple", "pie"]
    assert common_words(Counter(pie=2, tart=2, apple=1, quince=1), 5) == ["pie", "tart"]


@pytest.mark.parametrize("name", ["nic", "mrnn"])
@torch.no_grad()
def test_training_and_search_give_a_title_the_same_probability(make_pairs, make_model, name):
    titles = ["roast", "roast with roast with", "with roast"]
    pairs = retitled(make_pairs(3), titles)
    model = make_model(name, pairs, min_count=1)
    total = 0
    for row, title in enumerate(titles):
        state = model.start(pairs.photos[row : row + 1])
        numbers = [0, *(model.numbers[word] for word in title.split()), 0]
        for word, following in pairwise(numbers):
            log_p, state = model.step(torch.tensor([word]), state)
            assert log_p[0, RARE] == -np.inf
            total -= log_p[0, following].item()
    assert model.token_losses(pairs).sum().item() == pytest.approx(total, rel=1e-5)
