import shutil

import pytest
import torch

from training.retrieval import native
from training.retrieval.products import KERNEL, ROWS_AT_ONCE, inner_products


@pytest.fixture(autouse=True)
def fresh_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    native.load_library.cache_clear()
    yield
    native.load_library.cache_clear()


def check(width):
    torch.manual_seed(0)
    queries, index = torch.randn(2, width), torch.randn(width, ROWS_AT_ONCE + 101).half().T
    expected = (queries.double() @ index.double().T).float()
    torch.testing.assert_close(inner_products(queries, index), queries @ index.float().T)
    torch.testing.assert_close(inner_products(queries[:1], index), expected[:1], atol=1e-4, rtol=0)


@pytest.mark.skipif(not (shutil.which("cc") and native.has_avx2()), reason="the kernel needs a C compiler and AVX2")
def test_a_lone_query_gets_the_scores_that_it_gets_in_a_batch():
    for width in (5, 32, 97):
        check(width)
    assert native.load_library.cache_info().hits == 2
    assert native.load_library(KERNEL) is not None


def test_without_a_compiler_the_scores_are_the_same(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    check(33)
    assert native.load_library(KERNEL) is None
