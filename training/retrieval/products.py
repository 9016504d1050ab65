"""Inner products with an index that is kept in half precision. A query is as slow as reading the index from memory."""

from pathlib import Path

import torch
from torch import Tensor

from training.retrieval.native import call, has_avx2, load_library

KERNEL = Path(__file__).with_name("products.c")
ROWS_AT_ONCE = 8192


def inner_products(queries: Tensor, index: Tensor) -> Tensor:
    """(queries, rows of the index), in 32 bits.

    Widening a large index would take a lone query longer than its products, so the kernel does both in one pass.
    """
    suits = index.is_cpu and index.dtype == torch.float16 and queries.shape == (1, index.shape[1])
    if not (suits and len(index) > ROWS_AT_ONCE and has_avx2() and (library := load_library(KERNEL))):
        return torch.cat([queries @ rows.float().T for rows in index.split(ROWS_AT_ONCE)], dim=1)
    products = torch.empty(1, len(index), dtype=torch.float32)
    call(library.products, (products, index.contiguous(), queries.float().contiguous()), index.shape)
    return products
