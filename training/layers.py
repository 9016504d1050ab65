"""Parts that several models share."""

import torch
from torch import Tensor, nn

from training.data import Photos

SAMPLE = 1024
ROWS_AT_ONCE = 512


class Standardize(nn.Module):
    """Reads one of the photos' arrays, with each channel centred and all brought to unit variance together.

    With `root`, a signed square root comes first, which tames the peaks of a network's activations.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, array: str, width: int, *, root: bool = True) -> None:
        super().__init__()
        self.array, self.root = array, root
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))

    def fit(self, photos: Photos) -> None:
        batches = photos.sample(SAMPLE).batches(64)
        features = torch.cat([self._signed_root(self.read(batch)).flatten(0, -2) for batch in batches])
        variance, self.mean = torch.var_mean(features, dim=0, correction=0)
        self.scale = variance.mean().sqrt().clamp(min=1e-3)

    def forward(self, photos: Photos) -> Tensor:
        return self.rescale(self.read(photos))

    def read(self, photos: Photos) -> Tensor:
        return photos.read(self.array, self.mean.device)

    def rescale(self, features: Tensor) -> Tensor:
        return (self._signed_root(features) - self.mean).div_(self.scale)

    def _signed_root(self, x: Tensor) -> Tensor:
        return x.abs().clamp_(min=1e-12).rsqrt_().mul_(x) if self.root else x


def in_batch_negatives(count: int, negatives: int, device: torch.device) -> Tensor:
    """(count, 1 + negatives): each pair's own place in a shuffled batch, then those of its wrong recipes."""
    offsets = torch.arange(min(negatives + 1, count), device=device)
    return (torch.arange(count, device=device)[:, None] + offsets) % count


def margin_loss(scores: Tensor, margin: float) -> Tensor:
    """The mean of max(0, margin + wrong − true), for scores in the order of `in_batch_negatives`."""
    return (margin + scores[:, 1:] - scores[:, :1]).relu().mean()


def contrastive_loss(logits: Tensor) -> Tensor:
    """Each photo must pick its recipe from the batch, and each recipe its photo."""
    truth = torch.arange(len(logits), device=logits.device)
    return (nn.functional.cross_entropy(logits, truth) + nn.functional.cross_entropy(logits.T, truth)) / 2


def inner_products(queries: Tensor, index: Tensor) -> Tensor:
    """(queries, rows) in 32 bits, for an index in half precision. Its rows are widened into one buffer in the cache."""
    buffer = queries.new_empty(ROWS_AT_ONCE, index.shape[1])
    return torch.cat([queries @ buffer[: len(rows)].copy_(rows).T for rows in index.split(ROWS_AT_ONCE)], dim=1)
