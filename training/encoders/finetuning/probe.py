"""How well a backbone's vectors tell categories apart, with no fine-tuning."""

import numpy as np

from training.encoders.finetuning.labels import UNLABELLED

Split = tuple[np.ndarray, np.ndarray]  # Vectors, and their categories

RIDGES = (1.0, 0.1, 10.0)  # As shares of the vectors' mean variance. The first wins a tie.


def probe_hits(train: Split, val: Split, test: Split) -> np.ndarray:
    """For each labelled test photo, whether a ridge classifier names its category. `val` chooses the ridge."""
    (vectors, categories), val, test = map(_labelled, (train, val, test))
    if not len(categories):
        return np.empty(0, bool)
    centre, targets = vectors.mean(axis=0), np.eye(categories.max() + 1)[categories]
    vectors = vectors - centre
    scatter, products = vectors.T @ vectors, vectors.T @ targets
    unit = max(scatter.diagonal().mean(), 1e-6) * np.eye(len(scatter))

    def hits(weights: np.ndarray, split: Split) -> np.ndarray:
        return ((split[0] - centre) @ weights + targets.mean(axis=0)).argmax(axis=1) == split[1]

    candidates = (np.linalg.solve(scatter + ridge * unit, products) for ridge in RIDGES)
    return hits(max(candidates, key=lambda weights: hits(weights, val).sum()), test)


def _labelled(split: Split) -> Split:
    vectors, categories = split
    return vectors[categories != UNLABELLED].astype(np.float64), categories[categories != UNLABELLED]
