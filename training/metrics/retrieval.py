"""How well scores rank the true recipe."""

from collections.abc import Callable
from typing import Any

import numpy as np

RECALL_AT = (1, 5, 10, 20, 40, 60, 80, 100)
RESAMPLES = 1000
BAG_SIZES = (1000, 10_000)
BAGS = 10


def true_ranks(scores: np.ndarray) -> np.ndarray:
    """The rank, from 1, of recipe i for photo i. A tie counts against the model, and so does a NaN."""
    return scores.shape[1] - (scores < scores.diagonal()[:, None]).sum(axis=1)


def score_ranks(ranks: np.ndarray, gallery: int, seed: int = 0) -> dict[str, Any]:
    """MRR, median rank and recalls, with 95% bootstrap intervals over the queries and what a random order gets."""
    resampled = np.random.default_rng(seed).choice(ranks, size=(RESAMPLES, len(ranks)))
    return {
        "queries": len(ranks),
        "gallery": gallery,
        **_rank_metrics(ranks, float),
        "intervals": _rank_metrics(resampled, lambda values: np.percentile(values, [2.5, 97.5]).tolist()),
        "chance": _rank_metrics(np.arange(1, gallery + 1), float),
    }


def score_bags(ranks_in: Callable[[np.ndarray], np.ndarray], pairs: int, seed: int = 0) -> dict[str, Any]:
    """The Recipe1M protocol: the mean figures of random bags, for each size of bag that so many pairs can fill.

    `ranks_in(rows)` ranks a bag's recipes for its photos.
    """
    random, results = np.random.default_rng(seed), {}
    for size in BAG_SIZES:
        if size <= pairs:
            bags = 1 if size == pairs else BAGS
            ranks = np.stack([ranks_in(random.choice(pairs, size, replace=False)) for _ in range(bags)])
            results[str(size)] = {
                "bags": bags,
                "queries": ranks.shape[1],
                **_rank_metrics(ranks, lambda values: float(values.mean())),
                "chance": _rank_metrics(np.arange(1, size + 1), float),
            }
    return results


def _rank_metrics(ranks: np.ndarray, summarise: Any) -> dict[str, Any]:
    return {
        "mrr": summarise(np.mean(1 / ranks, axis=-1)),
        "median_rank": summarise(np.median(ranks, axis=-1)),
        "recall": {str(k): summarise(np.mean(ranks <= k, axis=-1)) for k in RECALL_AT},
    }
