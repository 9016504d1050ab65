"""Group rows by comparing only those that some order puts side by side, never all pairs."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

PAIRS_AT_ONCE = 20_000

# Takes two arrays of row numbers, and tells for each pair whether the rows are the same thing.
Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]


def join(groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each row's group number once the rows `first[i]` and `second[i]` are in one group."""
    links = coo_array((np.ones(len(first), bool), (groups[first], groups[second])), shape=(len(groups),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][groups])


def join_equal(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Put rows with equal values in one group."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return join(groups, np.arange(len(groups)), first[inverse])


def join_neighbours(groups: np.ndarray, orders: Iterable[np.ndarray], window: int, same: Judge) -> np.ndarray:
    """Judge each row against the next `window` rows in each order, and group those that are the same."""
    for order in orders:
        links = [np.empty((2, 0), np.intp)]
        for step in range(1, window + 1):
            pairs = np.stack([order[:-step], order[step:]])
            pairs = pairs[:, groups[pairs[0]] != groups[pairs[1]]]
            for start in range(0, pairs.shape[1], PAIRS_AT_ONCE):
                batch = pairs[:, start : start + PAIRS_AT_ONCE]
                links.append(batch[:, same(*batch)])
        groups = join(groups, *np.hstack(links))
    return groups
