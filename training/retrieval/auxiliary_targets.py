"""The targets of the auxiliary losses of `san-cosine`: titles, and the scores of CCA. Neither is used to score."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor, nn

from training.data import Pairs
from training.model import Run
from training.options import CcaOptions
from training.retrieval.ingredient_words import frequent_words, word_ids, word_vectors
from training.retrieval.linear import Cca
from training.tokens import tokenize

MOST_TITLE_WORDS = 16


def title_words(train: Pairs) -> list[str]:
    titles = train.recipes.column("title")
    return frequent_words(Counter(word for title in titles for word in set(tokenize(title))), len(train))


class TitleEncoder(nn.Module):
    """A unit vector for each title. A title says what kind of dish it is, which ingredients leave to guesswork."""

    def __init__(self, words: list[str], size: int) -> None:
        super().__init__()
        self.numbers = {word: number for number, word in enumerate(words, start=1)}
        self.vectors = word_vectors(words, size)

    def forward(self, batch: Pairs) -> Tensor:
        rows = torch.from_numpy(word_ids(batch.recipes.column("title"), self.numbers, MOST_TITLE_WORDS))
        return nn.functional.normalize(self.vectors(rows.to(self.vectors.weight.device)))


def cca_scores(train: Pairs, options: CcaOptions, device: torch.device) -> Callable[[Pairs], Tensor]:
    """Gives CCA's scores within a batch. Found in closed form, they overfit less than a network's on small data."""
    cca = Cca(options, Cca.plan(options, train)).to(device)
    cca.fit(train, train[:0], Run("cca"))
    return lambda batch: cca.score(batch.photos, cca.index(batch.recipes))
