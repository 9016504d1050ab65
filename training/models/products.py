"""Inner products with an index that is kept in half precision. A query is as slow as reading the index from memory."""

import torch
from torch import Tensor

ROWS_AT_ONCE = 8192
SHORTLIST = 512


def inner_products(queries: Tensor, index: Tensor) -> Tensor:
    """(queries, rows of the index), in 32 bits.

    Widening a large index would take a lone query longer than its products. These are then rounded to half precision,
    but for the best `SHORTLIST`, which are computed again.
    """
    if len(queries) > 1 or len(index) <= ROWS_AT_ONCE:
        return torch.cat([queries @ rows.float().T for rows in index.split(ROWS_AT_ONCE)], dim=1)
    (query,) = queries
    products = (index @ query.to(index.dtype)).float()
    best = products.topk(SHORTLIST, sorted=False).indices
    products[best] = index.index_select(0, best).float() @ query
    return products[None]
