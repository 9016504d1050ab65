"""Compare scores: two groups, such as several seeds on each of two backbones, or two models on the same pairs."""

import math
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Any, NamedTuple

import numpy as np

RESAMPLES = 2000
FEWEST_PAIRS = 6  # With fewer, even a win on every pair is luck more than once in 20 times.


class _Group(NamedTuple):
    n: int
    mean: float | None
    std: float | None


def paired_interval(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """A 95% paired bootstrap interval of how far the first scores' mean is above the second's. It is seeded."""
    differences = np.subtract(first, second)
    if len(differences) < FEWEST_PAIRS:
        return -math.inf, math.inf
    means = np.random.default_rng(0).choice(differences, (RESAMPLES, len(differences))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def compare_groups(first: Sequence[float], second: Sequence[float]) -> dict[str, Any]:
    """Two-sided Student's t, Welch's t and Mann-Whitney U, with each group's size, mean and standard deviation.

    What the groups are too small or too constant to define is None, never NaN, so the result is valid JSON.
    """
    a, b = [float(score) for score in first], [float(score) for score in second]
    if not all(map(math.isfinite, a + b)):
        raise ValueError("Only finite scores can be compared.")
    return {
        "first": _describe(a)._asdict(),
        "second": _describe(b)._asdict(),
        "student": _t_test(_describe(a), _describe(b), equal_variances=True),
        "welch": _t_test(_describe(a), _describe(b), equal_variances=False),
        "mann_whitney": _u_test(a, b),
    }


def _describe(scores: list[float]) -> _Group:
    # `statistics` is exact: equal scores have a spread of 0, not a rounding error that would look significant.
    return _Group(len(scores), mean(scores) if scores else None, stdev(scores) if len(scores) > 1 else None)


def _t_test(a: _Group, b: _Group, *, equal_variances: bool) -> dict[str, float | None]:
    from scipy.stats import ttest_ind_from_stats

    # A pooled variance can come from one group alone. Welch's test needs that of each.
    if min(a.n, b.n) < (1 if equal_variances else 2) or not (a.std or b.std):
        return {"statistic": None, "p": None}
    result = ttest_ind_from_stats(a.mean, a.std or 0, a.n, b.mean, b.std or 0, b.n, equal_var=equal_variances)
    return {"statistic": float(result.statistic), "p": float(result.pvalue)}


def _u_test(a: list[float], b: list[float]) -> dict[str, float | None]:
    from scipy.stats import mannwhitneyu

    if not (a and b):
        return {"statistic": None, "p": None}
    if len({*a, *b}) == 1:  # All ranks tie, so every way to split the scores gives this U.
        return {"statistic": len(a) * len(b) / 2, "p": 1.0}
    result = mannwhitneyu(a, b)
    return {"statistic": float(result.statistic), "p": float(result.pvalue)}
