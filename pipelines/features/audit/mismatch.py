"""How well each photo fits its own recipe, against how well it fits the others. It needs no trained model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pipelines.dataset.duplicates.recipes import WORD
from training.food_check import unit

TITLE_WEIGHT, WORDS_WEIGHT = 80, 20  # In logits for a cosine of 1
RIDGE = 0.5
ROUNDS = 10

# In log odds. A photo that is clearly of food should name its dish as clearly, so more is asked of it.
FOOD_WEIGHT, MOST_FOOD = 0.65, 6.0
MIN_FIT = -4.5
MIN_GAP = 4.0  # Below the dataset's better rows. Where all recipes are alike, no photo fits its own much better.


@dataclass(frozen=True)
class Fits:
    shortfall: np.ndarray  # How far each row's fit is below the least that is asked of it; a mismatch if above 0
    best: np.ndarray  # For each photo, the row of the recipe that it fits best


def measure_fits(photos: np.ndarray, titles: np.ndarray, texts: Sequence[str], food_odds: np.ndarray) -> Fits:
    """For rows that are few enough to score in all pairs. `photos` and `titles` are vectors, and `texts` recipes."""
    photos, titles = unit(photos), unit(titles)
    suggested = _suggested_titles(texts, _centred(titles))
    logits = TITLE_WEIGHT * photos @ titles.T + WORDS_WEIGHT * _centred(photos) @ suggested.T
    odds = _balanced(logits)
    fits = np.log(odds.diagonal())
    least = np.minimum(MIN_FIT + FOOD_WEIGHT * np.minimum(food_odds, MOST_FOOD), np.quantile(fits, 0.75) - MIN_GAP)
    return Fits(least - fits, odds.argmax(axis=1))


def _centred(vectors: np.ndarray) -> np.ndarray:
    return unit(vectors - vectors.mean(axis=0))


def _suggested_titles(texts: Sequence[str], titles: np.ndarray) -> np.ndarray:
    """Each title's vector as ridge regression on the other recipes' words predicts it. "Manhattan" is then a drink."""
    inverse = np.linalg.inv(_word_overlaps(texts) + RIDGE * np.eye(len(titles), dtype=np.float32))
    return np.asarray(titles - inverse @ titles / inverse.diagonal()[:, None])  # The closed form of leave-one-out


def _word_overlaps(texts: Sequence[str]) -> np.ndarray:
    """The cosines of the texts' sets of words, in which rare words weigh more."""
    numbers: dict[str, int] = {}
    words = [sorted({*WORD.findall(text.casefold()), ""}) for text in texts]  # With "", no set is empty.
    places = [(row, numbers.setdefault(word, len(numbers))) for row, bag in enumerate(words) for word in bag]
    rows, columns = np.array(places).T
    bags = csr_array((np.log1p(len(texts) / np.bincount(columns))[columns], (rows, columns)), dtype=np.float32)
    products = (bags @ bags.T).toarray()
    return np.asarray(products / np.sqrt(np.outer(products.diagonal(), products.diagonal())))


def _balanced(logits: np.ndarray) -> np.ndarray:
    """Sinkhorn scaling, to a mean of 1 in each row and column. Some titles fit any photo, and some photos any title."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    for _ in range(ROUNDS):
        odds /= odds.mean(axis=0)
        odds /= odds.mean(axis=1, keepdims=True)
    return np.asarray(odds)
