"""The best-match and unseen-dish tables of Chen, Pang and Ngo. Ranks start at 1, and results are ready for JSON."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any

from training.metrics.dish_names import same_dishes, title_category

_RECALL_AT = (1, 5, 10)
_SHORTLIST = 5
_GROUPS = ((2, 3), (4, 7), (8, 11), (12, 15), (16, 30), (31, None))


def best_match_table(
    *,
    ranks: Sequence[int],
    truths: Sequence[int],
    top: Sequence[Sequence[int]],
    gallery_titles: Sequence[str],
    relevant: Mapping[int, Collection[int]] | None = None,
) -> dict[str, Any]:
    """How well the true recipe ranks when another version of its dish is in the top 5, by the number of versions.

    Each query has the rank of its true recipe, that recipe's gallery index, and its best gallery indices in order.
    `relevant` maps a true recipe's index to the indices of the same dish; without it, similar titles stand in.
    """
    versions = same_dishes(gallery_titles, set(truths)) if relevant is None else relevant
    contested = []
    for rank, truth, best in zip(ranks, truths, top, strict=True):
        others = set(versions.get(truth, ())) - {truth}
        if not others.isdisjoint(best[:_SHORTLIST]):
            contested.append((len(others) + 1, rank))
    groups = [
        {
            "relevant": f"{fewest}-{most}" if most else f"{fewest}+",
            **_summary([rank for count, rank in contested if fewest <= count and (most is None or count <= most)]),
        }
        for fewest, most in _GROUPS
    ]
    return {
        "source": "titles" if relevant is None else "given",
        "groups": groups,
        "all": _summary([rank for _, rank in contested]),
    }


def unseen_dish_table(
    *,
    ranks: Sequence[int],
    query_titles: Sequence[str],
    train_titles: Sequence[str],
    query_categories: Sequence[str | None] = (),
    train_categories: Sequence[str | None] = (),
) -> dict[str, Any]:
    """How well the true recipe ranks for queries whose category occurs in training, and for the others.

    Given categories are used if most queries and most training recipes have one. Otherwise all come from titles:
    the two kinds never mix, since a derived `soup` would not match a given `Soups & stews`.
    """
    asked, trained = _plain(query_categories), _plain(train_categories)
    given = _mostly_filled(asked) and _mostly_filled(trained)
    if not given:
        asked, trained = list(map(title_category, query_titles)), list(map(title_category, train_titles))
    known = set(trained)
    queries = [(rank, category) for rank, category in zip(ranks, asked, strict=True) if category]
    return {
        "source": "given" if given else "titles",
        "known": _category_summary([(rank, category) for rank, category in queries if category in known]),
        "unknown": _category_summary([(rank, category) for rank, category in queries if category not in known]),
        "without_category": len(ranks) - len(queries),
    }


def _plain(categories: Sequence[str | None]) -> list[str | None]:
    return [(category or "").strip().casefold() or None for category in categories]


def _mostly_filled(categories: Sequence[str | None]) -> bool:
    return 2 * categories.count(None) < len(categories)


def _category_summary(queries: Sequence[tuple[int, str]]) -> dict[str, Any]:
    return {"categories": len({category for _, category in queries}), **_summary([rank for rank, _ in queries])}


def _summary(ranks: Sequence[int]) -> dict[str, Any]:
    """An empty group has no scores, which is not the same as scores of zero."""
    return {
        "queries": len(ranks),
        "mrr": fmean(1 / rank for rank in ranks) if ranks else None,
        "recall": {str(k): fmean(rank <= k for rank in ranks) if ranks else None for k in _RECALL_AT},
    }
