import torch

from training.layers import ROWS_AT_ONCE, inner_products


def test_a_half_precision_index_is_scored_in_32_bits():
    torch.manual_seed(0)
    queries, index = torch.randn(2, 97), torch.randn(2 * ROWS_AT_ONCE + 101, 97).half()
    expected = (queries.double() @ index.double().T).float()
    for count in (1, 2):
        torch.testing.assert_close(inner_products(queries[:count], index), expected[:count], atol=1e-4, rtol=0)
