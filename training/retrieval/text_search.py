"""Rank recipes for some words, or for another recipe: by the words that they share, and by their vectors."""

import unicodedata
from functools import lru_cache

import numpy as np
import regex
from scipy import sparse

from training.data import Recipes

INGREDIENT_WEIGHT = 0.3  # Against a word of the title
WORDS_WEIGHT = 0.1  # Against the vectors
RIDGE = 10  # In mean variances

_WORDS = regex.compile(r"\p{Han}+|[[\p{L}\p{N}]--\p{Han}]+", regex.VERSION1)
_HAN = regex.compile(r"\p{Han}")


def terms_of(text: str) -> list[str]:
    return [term for word in _WORDS.findall(text.lower()) for term in _terms(word)]


@lru_cache(maxsize=100_000)
def _terms(word: str) -> tuple[str, ...]:
    """A word without its accents and its ending; of Chinese, each character and each pair."""
    if _HAN.match(word):
        return *word, *(word[start : start + 2] for start in range(len(word) - 1))
    plain = regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", word))
    return (regex.sub(r"(?<=...)(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$", "", plain),)


class WordIndex:
    """TF-IDF vectors of titles and ingredients."""

    def __init__(self, recipes: Recipes) -> None:
        self.numbers: dict[str, int] = {}
        bags = [
            dict.fromkeys(terms_of(" ".join(names)), INGREDIENT_WEIGHT) | dict.fromkeys(terms_of(title), 1.0)
            for title, names in zip(recipes.column("title"), recipes.column("ingredients"), strict=True)
        ]
        columns = [self.numbers.setdefault(term, len(self.numbers)) for bag in bags for term in bag]
        rows = np.repeat(np.arange(len(bags)), list(map(len, bags)))
        self.idf = np.log(1 + len(bags) / np.bincount(columns, minlength=len(self.numbers)))
        values = np.array([weight for bag in bags for weight in bag.values()]) * self.idf[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        self.vectors = sparse.csr_array((values, (rows, columns)), (len(bags), len(self.numbers)))

    def search(self, words: str) -> np.ndarray:
        """Each recipe's cosine with the words. One that no recipe has counts as the rarest."""
        query, terms = np.zeros(len(self.numbers)), set(terms_of(words))
        known = [self.numbers[term] for term in terms if term in self.numbers]
        query[known] = self.idf[known]
        unknown = (len(terms) - len(known)) * self.idf.max(initial=0) ** 2
        return self.vectors @ query / max(1e-9, np.sqrt(query @ query + unknown))

    def like(self, row: int) -> np.ndarray:
        return self.vectors @ self.vectors[[row]].toarray()[0]


class VectorIndex:
    """The vectors of `dual`, centred and partly whitened: a query's language moves it along their longest axes."""

    def __init__(self, vectors: np.ndarray) -> None:
        vectors = _unit(vectors.astype(np.float32))
        self.mean = vectors.sum(axis=0) / (len(vectors) + 1)  # So that a lone recipe keeps a direction
        vectors -= self.mean
        variances, axes = np.linalg.eigh(vectors.T @ vectors)
        self.whitening = axes / np.sqrt(variances + RIDGE * variances.mean() + 1e-9)
        self.vectors = _unit(vectors @ self.whitening)

    def search(self, query: np.ndarray) -> np.ndarray:
        return self.vectors @ _unit((_unit(query.astype(np.float32)) - self.mean) @ self.whitening)

    def like(self, row: int) -> np.ndarray:
        return self.vectors @ self.vectors[row]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
