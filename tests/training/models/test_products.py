import pytest
import torch

from training.models.products import ROWS_AT_ONCE, inner_products


def test_a_lone_query_gets_the_best_rows_and_scores_that_it_gets_in_a_batch():
    torch.manual_seed(0)
    queries, index = torch.randn(2, 33), torch.randn(ROWS_AT_ONCE + 100, 33).half()
    expected = queries @ index.float().T
    torch.testing.assert_close(inner_products(queries, index), expected)
    alone = inner_products(queries[:1], index)
    torch.testing.assert_close(alone.topk(100), expected[:1].topk(100))
    assert alone.numpy() == pytest.approx(expected[:1].numpy(), abs=0.02)
