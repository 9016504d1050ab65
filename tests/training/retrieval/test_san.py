import math

import numpy as np
import pytest
import torch

from training.layers import contrastive_loss
from training.registry import MODELS
from training.retrieval import attention


def by_the_equations(model, f, r):
    """u_0, u_L and each layer's p for one photo and one recipe, a region at a time."""
    weights = {name: value.double().numpy() for name, value in model.state_dict().items()}
    v = [np.tanh(weights["W_I.weight"] @ f_i + weights["W_I.bias"]) for f_i in f]
    u = u_0 = np.tanh(weights["W_R.weight"] @ r + weights["W_R.bias"])
    maps = []
    for layer in range(model.options.layers):
        A, c, B, w, e = (
            weights[f"layers.{layer}.{name}"] for name in ("A.weight", "A.bias", "B.weight", "w.weight", "w.bias")
        )
        exponentials = [math.exp(w[0] @ np.tanh(A @ v_i + B @ u + c) + e[0]) for v_i in v]
        p = [each / sum(exponentials) for each in exponentials]
        u = sum(p_i * v_i for p_i, v_i in zip(p, v, strict=True)) + u
        maps.append(p)
    return u_0, u, maps


def published_score(model, f, r):
    _, u, _ = by_the_equations(model, f, r)
    return math.tanh(model.w_s.weight[0].tolist() @ u + model.w_s.bias.item())


def cosine_score(model, f, r):
    u_0, u, _ = by_the_equations(model, f, r)
    return (u - u_0) @ u_0 / np.linalg.norm(u - u_0) / np.linalg.norm(u_0)


@pytest.fixture
def sharpened(make_model):
    """Fresh attention is nearly even, which would hide a mistake in it."""

    def make(name, pairs, **overrides):
        model = make_model(name, pairs, **overrides)
        model.prepare(pairs)
        model.W_I.reset_parameters()
        for parameter in model.layers.parameters():
            parameter.data *= 5
        return model

    return make


@pytest.mark.parametrize("block", [2**20, 70])
@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize(("name", "score"), [("san", published_score), ("san-cosine", cosine_score)])
def test_scores_follow_the_equations(make_pairs, sharpened, monkeypatch, name, score, layers, block):
    monkeypatch.setattr(attention, "CPU_BLOCK", block)
    pairs = make_pairs(5)
    model = sharpened(name, pairs, layers=layers)
    expected = [[score(model, f, r) for r in pairs.recipes.bits()] for f in model.features(pairs.photos[:3]).numpy()]
    assert model.search(pairs.photos[:3], model.build_index(pairs.recipes)) == pytest.approx(
        np.array(expected), abs=1e-5
    )


def test_attention_maps_follow_the_equations(make_pairs, sharpened):
    pairs = make_pairs(2)
    model = sharpened("san", pairs)
    with torch.no_grad():
        maps = model.attention(model.regions(pairs.photos), model.index(pairs.recipes)[None])
    _, _, expected = by_the_equations(model, model.features(pairs.photos)[0].numpy(), pairs.recipes.bits()[1])
    assert np.ptp(expected) > 0.1
    assert torch.stack(maps)[:, 0, 1].numpy() == pytest.approx(np.array(expected), abs=1e-5)
    assert model.attention_maps(pairs.photos, pairs.recipes[::-1])[0] == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("block", [2**20, 30])
@pytest.mark.parametrize("owners", [1, 3])
def test_the_blocked_inner_loop_has_the_gradients_of_the_plain_formula(monkeypatch, owners, block):
    monkeypatch.setattr(attention, "CPU_BLOCK", block)
    torch.manual_seed(0)
    a, b, w = inputs = [torch.randn(shape, requires_grad=True) for shape in [(3, 4, 3), (owners, 5, 3), (3,)]]
    plain, blocked = torch.tanh(a[:, None] + b[:, :, None]) @ w, attention.attention_logits(a, b, w)
    upstream = torch.randn_like(plain)
    torch.testing.assert_close(blocked, plain)
    torch.testing.assert_close(*(torch.autograd.grad(result, inputs, upstream) for result in (blocked, plain)))


def test_the_loss_is_the_published_margin(make_pairs, sharpened):
    pairs = make_pairs(4)
    model = sharpened("san", pairs, negatives=1, margin=0.2)
    f, r = model.features(pairs.photos).numpy(), pairs.recipes.bits()
    terms = [
        max(0, 0.2 + published_score(model, f[i], r[(i + 1) % 4]) - published_score(model, f[i], r[i]))
        for i in range(4)
    ]
    assert model.loss(pairs).item() == pytest.approx(np.mean(terms), abs=1e-5)


@pytest.mark.parametrize("guide", ["title_weight", "cca_weight"])
def test_each_guide_adds_to_the_cosine_loss_only_when_it_has_weight(make_pairs, sharpened, guide):
    pairs, none = make_pairs(20), {"title_weight": 0, "cca_weight": 0}
    plain, guided = (sharpened("san-cosine", pairs, **weights) for weights in (none, none | {guide: 1}))
    scores = plain.score(pairs.photos, plain.index(pairs.recipes))
    assert plain.loss(pairs).item() == pytest.approx(contrastive_loss(scores / plain.options.temperature).item())
    assert guided.loss(pairs) > plain.loss(pairs) + 0.01
    assert guided.state_dict().keys() == plain.state_dict().keys()


def test_the_paper_preset_has_the_published_values():
    options = MODELS["san"].options("paper", {})
    assert (options.dimensions, options.attention_size, options.layers) == (500, 1024, 2)
    assert (options.optimizer, options.learning_rate, options.batch_size, options.epochs) == ("sgd", 1, 50, 10)
    assert (options.margin, options.negatives, options.weight_decay) == (0.2, 1, 0)
    nic = MODELS["nic"].options("paper", {})
    assert (nic.hidden_size, nic.min_count, nic.optimizer, nic.beam_width) == (256, 5, "rmsprop", 20)


def test_a_gpu_gets_the_published_sizes_but_not_the_optimiser_that_collapses():
    options = MODELS["san"].options("gpu", {"layers": 3})
    assert (options.dimensions, options.attention_size, options.layers, options.optimizer) == (500, 1024, 3, "adamw")
