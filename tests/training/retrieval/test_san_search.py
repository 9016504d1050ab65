"""The compiled search against the plain one, which test_san.py holds to the equations."""

import shutil

import numpy as np
import pytest
import torch

from training.retrieval import native, san_search

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path_factory):
    """The folder for compiled kernels, in which small searches use them too."""
    folder = tmp_path_factory.getbasetemp() / "kernels"
    monkeypatch.setattr(native.platformdirs, "user_cache_path", lambda name: folder)
    monkeypatch.setattr(san_search, "FEWEST_TERMS", 0)
    native.load_library.cache_clear()
    yield folder
    native.load_library.cache_clear()


@pytest.fixture
def both(make_pairs, make_model):
    """A model's scores by `search`, and by the plain path. Its attention weights are multiplied by `scale`."""

    def score(name="san", scale=5, **options):
        pairs = make_pairs(70)
        model = make_model(name, pairs, **options).requires_grad_(False)
        for parameter in model.layers.parameters():
            parameter *= scale
        photos, index = pairs.photos[:5], model.build_index(pairs.recipes)
        return model.search(photos, index), model(model.regions(photos), index[None]).numpy()

    return score


@needs_compiler
@pytest.mark.parametrize(("layers", "size", "block"), [(1, 8, 2**20), (2, 131, 1), (3, 5, 400)])
@pytest.mark.parametrize("name", ["san", "san-cosine"])
def test_the_kernel_gives_the_plain_scores(both, monkeypatch, name, layers, size, block):
    monkeypatch.setattr(san_search, "attention_logits", None)  # So that it cannot fall back
    monkeypatch.setattr(san_search, "BLOCK", block)
    monkeypatch.setattr(san_search, "RECIPES_AT_ONCE", 37)
    fast, plain = both(name, layers=layers, attention_size=size)
    assert native.load_library.cache_info().hits
    assert fast == pytest.approx(plain, abs=1e-5)


@needs_compiler
@pytest.mark.parametrize("reach", [1, 20, 43, 44, 500])
def test_terms_that_overflow_or_cancel_are_right(reach):
    torch.manual_seed(0)
    a, w = reach * (2 * torch.rand(1, 9, 16) - 1), torch.randn(16)
    a[0, 0], a[0, 1] = reach, -reach
    b = torch.cat([a, torch.rand(1, 9, 16) - a], dim=1).clamp(-reach, reach)
    expected = (torch.tanh(a[:, None].double() + b[:, :, None]) @ w.double()).softmax(dim=-1)
    assert san_search._Regions(a, w).attend(b).numpy() == pytest.approx(expected.numpy(), abs=2e-5)


@needs_compiler
def test_equal_recipes_tie_wherever_they_stand():
    torch.manual_seed(0)
    p = san_search._Regions(torch.randn(1, 7, 32), torch.randn(32)).attend(torch.randn(32).expand(1, 45, -1))
    assert len(np.unique(p[0], axis=0)) == 1


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_without_a_compiler_the_plain_path_answers(both, monkeypatch, tmp_path, compiler):
    monkeypatch.setattr(native.platformdirs, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setenv("CC", compiler)
    assert native.load_library(san_search.KERNEL) is None
    found, plain = both()
    assert found == pytest.approx(plain, abs=1e-6)


@needs_compiler
def test_the_cache_is_reused_mended_or_done_without(cache, monkeypatch, tmp_path):
    load = native.load_library.__wrapped__
    assert load(san_search.KERNEL)
    (library,) = cache.iterdir()
    with monkeypatch.context() as patch:
        patch.setenv("CC", "false")
        assert load(san_search.KERNEL)

    damaged = tmp_path / library.name
    damaged.write_text("damaged")
    monkeypatch.setattr(native.platformdirs, "user_cache_path", lambda name: tmp_path)
    assert load(san_search.KERNEL)
    assert damaged.read_bytes() != b"damaged"
    monkeypatch.setattr(native.platformdirs, "user_cache_path", lambda name: damaged / "not a folder")
    assert load(san_search.KERNEL)
