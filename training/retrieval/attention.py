"""The inner loop of additive attention, w · tanh(a + b) for every region a and every query b."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

# The most numbers in one block of pairs. On a CPU a block should stay in the cache.
CPU_BLOCK, GPU_BLOCK = 2**18, 2**27
STRONGEST_BEND = 0.66  # Of tanh. Where it is straight, as at 0, the recipe adds the same to all regions' logits.


def tanh(x: Tensor) -> Tensor:
    """The same values as `torch.tanh`, which on some processors takes ten times as long as a sigmoid."""
    return 2 * torch.sigmoid(2 * x) - 1


def attention_logits(a: Tensor, b: Tensor, w: Tensor) -> Tensor:
    """w · tanh(a + b) as (P, R, m), from regions a (P, m, k), queries b (P or 1, R, k) and w (k)."""
    return _WeightedSigmoid.apply(2 * a, (2 * b).expand(len(a), -1, -1), 2 * w) - w.sum()


class _WeightedSigmoid(torch.autograd.Function):
    """w · σ(a + b). The (P, R, m, k) terms exist only a block at a time; the backward pass computes them again."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, w: Tensor) -> Tensor:
        ctx.save_for_backward(a, b, w)
        result = a.new_empty(len(a), b.shape[1], a.shape[1])
        for photos, queries, terms in _blocks(a, b):
            result[photos, queries] = terms @ w
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        a, b, w = ctx.saved_tensors
        d_a, d_b, d_w = torch.zeros_like(a), a.new_empty(b.shape), torch.zeros_like(w)
        for photos, queries, terms in _blocks(a, b):
            gradient = gradients[0][photos, queries]
            d_w += gradient.flatten() @ terms.flatten(0, 2)
            d_sum = terms.addcmul_(terms, terms, value=-1).mul_(gradient[..., None])  # σ' = σ − σ²
            d_a[photos] += d_sum.sum(dim=1)
            d_b[photos, queries] = d_sum.sum(dim=2)
        return d_a * w, d_b * w, d_w


def _blocks(a: Tensor, b: Tensor) -> Iterator[tuple[slice, slice, Tensor]]:
    """Some photos, some queries, and σ(a + b) for them."""
    columns = max(1, (CPU_BLOCK if a.is_cpu else GPU_BLOCK) // a[0].numel())
    rows = max(1, columns // b.shape[1])
    for row in range(0, len(a), rows):
        for column in range(0, b.shape[1], columns):
            photos, queries = slice(row, row + rows), slice(column, column + columns)
            yield photos, queries, (a[photos, None] + b[photos, queries, None]).sigmoid_()


class AttentionLayer(nn.Module):
    def __init__(self, d: int, k: int) -> None:
        super().__init__()
        self.A = nn.Linear(d, k)  # Its bias is c.
        self.B = nn.Linear(d, k, bias=False)
        self.w = nn.Linear(k, 1)  # Its bias is e.
        self.A.bias.data.sign_().mul_(STRONGEST_BEND)

    def forward(self, Av: Tensor, Bu: Tensor) -> Tensor:
        """The attention p (P, R, m), from Av (P, m, k) and Bu (P or 1, R, k)."""
        return (attention_logits(Av, Bu, self.w.weight[0]) + self.w.bias).softmax(dim=-1)
