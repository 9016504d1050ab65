"""Title writers that learn next to nothing. A real one has to beat them."""

from collections import Counter
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from training.data import Pairs, Photos
from training.layers import Standardize
from training.model import Captioner, Curve, Layout, Run
from training.options import Options
from training.tokens import detokenize, tokenize


class Constant(Captioner):
    """Gives every photo the `count` commonest runs of `length` words."""

    length: int
    count: int

    @classmethod
    def plan(cls, options: Any, train: Pairs) -> Layout:
        titles = [tokenize(title) for title in train.recipes.column("title")]
        length = max(1, min(cls.length, max(map(len, titles))))
        runs = Counter(tuple(words[i : i + length]) for words in titles for i in range(len(words) - length + 1))
        return {"title": detokenize([word for run, _ in runs.most_common(cls.count) for word in run])}

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        return []

    def write(self, photos: Photos) -> list[str]:
        return [self.layout["title"]] * len(photos)


class CommonWords(Constant):
    length, count = 1, 3


class CommonBigram(Constant):
    length, count = 2, 1


class CommonTrigram(Constant):
    length, count = 3, 1


class Nearest(Captioner):
    """The title of the training photo with the greatest cosine."""

    known: Tensor

    def __init__(self, options: Options, layout: Layout) -> None:
        super().__init__(options, layout)
        self.features = Standardize("pooled", layout["pooled"])
        self.register_buffer("known", torch.zeros(len(layout["titles"]), layout["pooled"], dtype=torch.half))

    @classmethod
    def plan(cls, options: Any, train: Pairs) -> Layout:
        return {**super().plan(options, train), "titles": train.recipes.column("title")}

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        self.features.fit(train.photos)
        for rows, batch in zip(self.known.split(4096), train.photos.batches(4096), strict=True):
            rows.copy_(normalize(self.features(batch)))
        return []

    def write(self, photos: Photos) -> list[str]:
        queries = self.features(photos)
        cosines = torch.cat([queries @ rows.float().T for rows in self.known.split(4096)], dim=1)
        return [self.layout["titles"][row] for row in cosines.argmax(dim=1).tolist()]
