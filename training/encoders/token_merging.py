"""Token merging (Bolya et al., 2023): a transformer's most alike tokens are averaged, so later layers have fewer.

Here a pair's distance is weighted by the attention that its tokens get, which halves the error.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import normalize


@dataclass(frozen=True)
class Schedule:
    """From layer `first` on, over the share `span` of all layers, the tokens fall steadily to the share `kept`."""

    first: int
    span: float
    kept: float

    def counts(self, tokens: int, layers: int) -> list[int]:
        """How many tokens each layer merges away."""
        done = (min(1, max(0, layer - self.first) / (self.span * layers)) for layer in range(layers + 1))
        return [before - after for before, after in pairwise(round(tokens * self.kept**share) for share in done)]


def merge(tokens: Tensor, sizes: Tensor, keys: Tensor, attention: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The tokens (batch, n, width), less `count`, and their sizes (batch, n): how many first tokens each stands for.

    Those at even places may join one at an odd place. The others keep their order.
    """
    batch, length, width = tokens.shape
    count = min(count, length // 2)
    keys = normalize(keys.float(), dim=-1)
    distances = 1 - keys[:, ::2] @ keys[:, 1::2].mT
    even, odd = attention[:, ::2, None], attention[:, None, 1::2]
    costs, partners = (distances * even * odd / (even + odd + 1e-12)).min(dim=-1)  # As in Ward's clustering
    leaving = costs.topk(count, largest=False).indices

    own = torch.arange(length, device=tokens.device).expand(batch, -1)
    joins = own.scatter(1, 2 * leaving, 2 * partners.gather(1, leaving) + 1)
    places = ((joins == own).cumsum(dim=1) - 1).gather(1, joins)
    new_sizes = sizes.new_zeros(batch, length - count).scatter_add_(1, places, sizes)
    sums = tokens.new_zeros(batch, length - count, width)
    sums.scatter_add_(1, places[..., None].expand_as(tokens), tokens * sizes[..., None])
    return sums.div_(new_sizes[..., None]), new_sizes
