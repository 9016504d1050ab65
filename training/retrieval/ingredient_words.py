"""Let ingredients share what they learn through the words of their names, or the characters in Chinese.

Most names are too rare to learn from: "bittersweet chocolate chip" gains from all that has "chocolate". An ingredient's
weights are the sum of its words', plus its own if it is common. That is still a linear map of the binary vector.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from training.data import Pairs, Recipes
from training.model import Layout, Retriever
from training.options import EmbeddingOptions, VectorOptions
from training.tokens import tokenize

MOST_WORDS = 6  # Of one name
NO_WORD = 0
FEWEST_WORD_USES = 3
FEWEST_NAME_USES = 8
RECIPES_PER_USE = 500  # Small data has lower cut-offs, or little would be left.


class VectorRetriever(Retriever):
    """A retriever that reads the ingredient vector. Its layout has the `words` that ingredients share."""

    options: VectorOptions

    @classmethod
    def plan(cls, options: VectorOptions, train: Pairs) -> Layout:
        uses: Counter[str] = Counter()
        for name, count in zip(train.recipes.names, _ingredient_counts(train.recipes), strict=False):
            uses.update(dict.fromkeys(tokenize(name), count))
        return {
            **super().plan(options, train),
            "words": frequent_words(uses, len(train)) if options.share_words else [],
        }


def frequent_words(uses: Counter[str], recipes: int) -> list[str]:
    return sorted(word for word, count in uses.items() if count >= _cut_off(FEWEST_WORD_USES, recipes))


def word_ids(texts: Iterable[str], numbers: Mapping[str, int], most: int) -> np.ndarray:
    """(texts, most): each text's last distinct words that have a number, and then NO_WORD."""
    rows = [[numbers[word] for word in dict.fromkeys(tokenize(text)) if word in numbers][-most:] for text in texts]
    return np.array([row + [NO_WORD] * (most - len(row)) for row in rows], dtype=np.int64).reshape(-1, most)


def terms_of(recipes: Recipes, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each ingredient has weights of its own, and its words' numbers."""
    if not (words and recipes.names):
        return np.ones(recipes.size, bool), np.full((recipes.size, MOST_WORDS), NO_WORD)
    numbers = {word: number for number, word in enumerate(words, start=1)}
    return _ingredient_counts(recipes) >= _cut_off(FEWEST_NAME_USES, len(recipes)), word_ids(
        recipes.names, numbers, MOST_WORDS
    )


def term_matrix(recipes: Recipes, words: Sequence[str]) -> sparse.csr_array:
    """(ingredients, terms): takes a binary vector to its common ingredients and the counts of its words."""
    own, spelling = terms_of(recipes, words)
    bits, places = np.nonzero(spelling)
    spelt = sparse.csr_array((np.ones(len(bits)), (bits, spelling[bits, places] - 1)), (len(own), len(words)))
    return sparse.hstack([sparse.eye_array(len(own), format="csr")[:, own], spelt], format="csr")


def _ingredient_counts(recipes: Recipes) -> np.ndarray:
    return np.sum([batch.bits().sum(axis=0) for batch in recipes.batches(2048)], axis=0)


def _cut_off(usual: int, recipes: int) -> int:
    return min(usual, 1 + recipes // RECIPES_PER_USE)


class IngredientMap(nn.Linear):
    """W r + b. In training each term of r gets Gaussian noise, which acts as a ridge: it holds rare terms back most."""

    own: Tensor
    spelling: Tensor

    def __init__(self, options: EmbeddingOptions, layout: Layout) -> None:
        super().__init__(layout["ingredients"], options.dimensions)
        self.words = layout.get("words", []) if options.share_words else []
        self.word_vectors = word_vectors(layout.get("words", []), options.dimensions)
        self.noise = options.ingredient_noise
        self.register_buffer("own", torch.ones(self.in_features, dtype=torch.bool))
        self.register_buffer("spelling", torch.full((self.in_features, MOST_WORDS), NO_WORD))

    def fit(self, recipes: Recipes) -> None:
        for buffer, values in zip((self.own, self.spelling), terms_of(recipes, self.words), strict=True):
            buffer.copy_(torch.from_numpy(values))

    def forward(self, r: Tensor) -> Tensor:
        rows, bits = r.nonzero(as_tuple=True)
        counts = r.new_zeros(len(r), len(self.word_vectors.weight))
        counts.index_put_((rows[:, None], self.spelling[bits]), r[rows, bits, None], accumulate=True)
        terms = torch.cat([r[:, self.own], counts[:, 1:]], dim=1)
        if self.training and self.noise:
            terms += self.noise * torch.randn_like(terms)
        own = self.weight.index_select(1, self.own.nonzero()[:, 0])
        return terms @ torch.cat([own.T, self.word_vectors.weight[1:]]) + self.bias


def word_vectors(words: Sequence[str], size: int) -> nn.EmbeddingBag:
    """Sums the vectors of each row of `word_ids`. They start near zero, as a rare word's would stay noise."""
    vectors = nn.EmbeddingBag(1 + len(words), size, mode="sum", padding_idx=NO_WORD)
    nn.init.normal_(vectors.weight, std=1e-3)
    return vectors
