"""A photo's likely ingredients, by a weighted vote of the recipes that fit it best. Any retriever's scores will do."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from training.data import Recipes
from training.metrics.ingredients import best_count

VOTERS = 100
TEMPERATURE = 0.8  # In standard deviations of a photo's scores, as each model has its own scale

Name = TypeVar("Name")


def voters(scores: np.ndarray, temperature: float = TEMPERATURE) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the best scores, and their shares of the vote."""
    rows = np.argsort(-scores, kind="stable")[:VOTERS]
    weights = np.exp((scores[rows] - scores.max()) / (temperature * scores.std() + 1e-9))
    return rows, weights / weights.sum()


def tally(ballots: Iterable[Iterable[Name]], weights: np.ndarray) -> dict[Name, float]:
    shares: dict[Name, float] = defaultdict(float)
    for names, weight in zip(ballots, weights.tolist(), strict=True):
        for name in names:
            shares[name] += weight
    return shares


def predict_ingredients(scores: np.ndarray, recipes: Recipes) -> dict[str, float]:
    """Names with their probabilities, likeliest first: as many as give the best expected F1."""
    rows, weights = voters(scores)
    ranked = sorted(tally(recipes[rows].column("ingredients"), weights).items(), key=lambda each: -each[1])
    return {name: min(1.0, share) for name, share in ranked[: best_count([share for _, share in ranked])]}
