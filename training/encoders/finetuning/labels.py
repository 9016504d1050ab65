"""What the heads learn to predict, and how well they do. Importing this loads no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

UNLABELLED = -1


@dataclass(frozen=True)
class Labels:
    """Labelled photos. `read(row, side)` decodes one, with sides of at least so many pixels if it has them."""

    read: Callable[[int, int], Image.Image]
    category_names: list[str]
    categories: np.ndarray  # (photos,): an index into the names, or UNLABELLED
    ingredient_names: list[str]
    ingredients: np.ndarray  # (photos, names) of 0 and 1

    def __len__(self) -> int:
        return len(self.categories)


def score_heads(labels: Labels, categories: np.ndarray, ingredients: np.ndarray) -> dict[str, Any]:
    """Top-1 accuracy, overall and by class, and the ingredients' mean average precision. None is "no such photo"."""
    hits = categories.argmax(axis=1) == labels.categories
    precisions = [
        average_precision(present, scores)
        for present, scores in zip(labels.ingredients.T, ingredients.T, strict=True)
        if present.any()
    ]
    return {
        "accuracy": _mean(hits[labels.categories != UNLABELLED]),
        "classes": {name: _mean(hits[labels.categories == index]) for index, name in enumerate(labels.category_names)},
        "ingredient_map": _mean(np.array(precisions)),
    }


def average_precision(present: np.ndarray, scores: np.ndarray) -> float:
    """The mean precision at each photo that has the ingredient. Tied photos all take the last of their places."""
    found = scores[present.astype(bool)]
    hits, seen = (len(among) - np.searchsorted(np.sort(among), found) for among in (found, scores))
    return float(np.mean(hits / seen))


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
