"""Score predicted sets of ingredients. Counts are summed over all photos (micro-averaging)."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

Sets = Sequence[Collection[str]]


def score_ingredients(predicted: Sets, truths: Sets) -> dict[str, float]:
    hits = sum(len(set(names).intersection(truth)) for names, truth in zip(predicted, truths, strict=True))
    named, wanted = sum(map(len, predicted)), sum(map(len, truths))
    return {"precision": hits / max(1, named), "recall": hits / max(1, wanted), "f1": 2 * hits / max(1, named + wanted)}


def commonest(recipes: Sets) -> list[str]:
    """The one answer that has the best F1 on these recipes."""
    ranked = Counter(name for names in recipes for name in names).most_common()
    return [name for name, _ in ranked[: best_count([count / len(recipes) for _, count in ranked])]]


def best_count(probabilities: Sequence[float]) -> int:
    """How many of these falling probabilities to name, for the best expected F1."""
    hits = np.cumsum(probabilities)
    return int(np.argmax(hits / (np.arange(1, len(hits) + 1) + hits[-1]))) + 1 if len(hits) else 0
