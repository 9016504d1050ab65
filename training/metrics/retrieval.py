"""How well scores rank the true recipe."""

from typing import Any

import numpy as np

RECALL_AT = (1, 5, 10, 20, 40, 60, 80, 100)
RESAMPLES = 1000


def true_ranks(scores: np.ndarray) -> np.ndarray:
    """The rank, from 1, of recipe i for photo i. A tie counts against the model, and so does a NaN."""
    return scores.shape[1] - (scores < scores.diagonal()[:, None]).sum(axis=1)


def score_ranks(ranks: np.ndarray, gallery: int, seed: int = 0) -> dict[str, Any]:
    """MRR, median rank and recalls, with 95% bootstrap intervals over the queries and what a random order gets."""
    resampled = np.random.default_rng(seed).choice(ranks, size=(RESAMPLES, len(ranks)))
    return {
        "queries": len(ranks),
        "gallery": gallery,
        **_figures(ranks, float),
        "intervals": _figures(resampled, lambda values: np.percentile(values, [2.5, 97.5]).tolist()),
        "chance": _figures(np.arange(1, gallery + 1), float),
    }


def _figures(ranks: np.ndarray, summarise: Any) -> dict[str, Any]:
    return {
        "mrr": summarise(np.mean(1 / ranks, axis=-1)),
        "median_rank": summarise(np.median(ranks, axis=-1)),
        "recall": {str(k): summarise(np.mean(ranks <= k, axis=-1)) for k in RECALL_AT},
    }
