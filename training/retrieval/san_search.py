"""Exact SAN scores for many pairs on a CPU, with the symbols of `san`.

    tanh(a + b) = 1 − 2 / (1 + e^2a · e^2b)

With a = A v_i + c from the photo and b = B u from the recipe, the inner loop (attention.c) needs no exponential. The
softmax ignores what all regions share, so the 1 and the bias e drop out.
"""

import ctypes
import math
from collections.abc import Callable
from pathlib import Path
from typing import cast

import torch
from torch import Tensor
from torch.nn.functional import pad

from training.devices import linear
from training.retrieval.attention import AttentionLayer, attention_logits
from training.retrieval.native import load_library

KERNEL = Path(__file__).with_name("attention.c")
FEWEST_TERMS = 2**26  # Fewer take the plain path less time than compiling would.
MOST_REGIONS = 4096  # The kernel keeps their sums on the stack.
LARGEST = 43  # e^±86 still fits 32 bits. Their product may overflow, which the kernel allows for.
BLOCK = 2**20  # Numbers in the largest array of one step
RECIPES_AT_ONCE = 1024


def should_fuse(layers: list[AttentionLayer], v: Tensor, index: Tensor) -> bool:
    """Whether `fused_scores` can be used, and is worth it."""
    terms = v.shape[0] * v.shape[1] * len(index) * sum(layer.A.out_features for layer in layers)
    suits = v.is_cpu and v.dtype == torch.float32 and v.shape[1] <= MOST_REGIONS and not torch.is_grad_enabled()
    return suits and terms >= FEWEST_TERMS and load_library(KERNEL) is not None


def fused_scores(layers: list[AttentionLayer], similarity: Callable[..., Tensor], v: Tensor, index: Tensor) -> Tensor:
    """S (P, R) from regions v (P, m, d) and recipes u_0 (R, d). Each photo's and each recipe's side is made once."""
    widest = max(v.shape[1], layers[0].A.out_features)
    groups = [_Photos(layers, few) for few in v.split(max(1, BLOCK // (min(len(index), RECIPES_AT_ONCE) * widest)))]
    columns = []
    for u_0 in index.split(RECIPES_AT_ONCE):
        Bu_0 = [linear(u_0, layer.B.weight) for layer in layers]
        columns.append(torch.cat([similarity(few.v, u_0[None], few.attention(Bu_0)) for few in groups]))
    return torch.cat(columns, dim=1)


class _Photos:
    """A few photos' side of every layer."""

    def __init__(self, layers: list[AttentionLayer], v: Tensor) -> None:
        self.v = v
        self.first, *self.later = (_Regions(linear(v, each.A.weight, each.A.bias), each.w.weight[0]) for each in layers)
        self.Bv = [linear(v, layer.B.weight).mT.contiguous() for layer in layers[1:]]  # (P, k, m)

    def attention(self, Bu_0: list[Tensor]) -> Tensor:
        """The sum of all layers' p (P, R, m), from each layer's B u_0 (R, k)."""
        p = self.first.attend(Bu_0[0][None])
        for regions, Bv, Bu in zip(self.later, self.Bv, Bu_0[1:], strict=True):
            attended = linear(p[0], Bv[0])[None] if len(p) == 1 else p @ Bv.mT
            p += regions.attend(attended.add_(Bu))
        return p


class _Regions:
    """One layer's a (P, m, k) and w (k)."""

    def __init__(self, a: Tensor, w: Tensor) -> None:
        self.a, self.w = a, w
        self.exp_a, self.numerators = _exponential(a), _in_fours(-2 * w)

    def attend(self, b: Tensor) -> Tensor:
        """p (P, R, m), for queries b (P or 1, R, k)."""
        exp_b = _exponential(b)
        if self.exp_a is None or exp_b is None:
            return attention_logits(self.a, b, self.w).softmax(dim=-1)
        logits = b.new_empty(len(self.a), b.shape[1], self.a.shape[1])
        for out, regions, queries in zip(logits, self.exp_a, exp_b.expand(len(logits), -1, -1), strict=True):
            _sum_fractions(out, regions, queries, self.numerators)
        return logits.softmax(dim=-1)


def _exponential(x: Tensor) -> Tensor | None:
    """e^2x, or None if any of it would overflow or vanish. Clipping x would be wrong, as a and b can cancel."""
    least, most = x.aminmax()
    if not -LARGEST <= least.item() <= most.item() <= LARGEST:
        return None
    return _in_fours((x * (2 / math.log(2))).exp2_())  # On some processors `exp` takes four times as long.


def _in_fours(x: Tensor) -> Tensor:
    """As the kernel reads it: packed, and with zeros up to a multiple of four columns."""
    return (pad(x, (0, -x.shape[-1] % 4)) if x.shape[-1] % 4 else x).contiguous()


def _sum_fractions(out: Tensor, a: Tensor, b: Tensor, w: Tensor) -> None:
    pointers = (ctypes.c_void_p(array.data_ptr()) for array in (out, a, b, w))
    sizes = map(ctypes.c_ssize_t, (len(b), *a.shape))
    cast(ctypes.CDLL, load_library(KERNEL)).sum_fractions(*pointers, *sizes, torch.get_num_threads())
