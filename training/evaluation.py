"""What a trained model does with held-out pairs, as JSON values."""

from typing import Any

import numpy as np

from training.data import Pairs
from training.metrics.captions import score_captions
from training.metrics.retrieval import score_ranks, true_ranks
from training.models.base import Captioner, Model, Retriever

EXAMPLES = 12
SHOWN = 5
KEPT = 10

Result = dict[str, Any]


def assess(name: str, model: Model, test: Pairs, queries: int, seed: int) -> dict[str, Result]:
    """A result for the model and for each variant. `test` is in random order, so its first pairs are a fair sample.

    Each result has `metrics`, and `examples` by recipe id. A retriever's also has each query's `ranks` and `top`
    rows of `test`; a captioner's has its `titles`.
    """
    results = {}
    for label, each in {name: model, **{f"{name}:{key}": value for key, value in model.variants().items()}}.items():
        if isinstance(each, Retriever):
            results[label] = _assess_retriever(each, test, queries, seed)
        elif isinstance(each, Captioner):
            results[label] = _assess_titles(each.caption(test.photos), test)
    if isinstance(model, Captioner) and test.photos.arrays and len(test) > 1:
        *others, last = results[name]["titles"]  # Every recipe gets the title that was written for another's photo.
        results[f"{name}:shuffled"] = {**_assess_titles([last, *others], test), "examples": {}}
    return results


def _assess_retriever(model: Retriever, test: Pairs, queries: int, seed: int) -> Result:
    scores = model.search(test.photos[:queries], model.build_index(test.recipes))
    ranks, ids = true_ranks(scores), test.recipes.column("id")
    is_true = np.eye(len(scores), len(test), dtype=bool)
    top = np.lexsort((is_true, -scores))[:, :KEPT]  # Among equals the true recipe comes last, as in its rank.
    examples = {
        ids[query]: {
            "rank": int(ranks[query]),
            "top": [{"id": ids[row], "score": float(scores[query, row])} for row in rows[:SHOWN]],
        }
        for query, rows in enumerate(top[:EXAMPLES])
    }
    metrics = score_ranks(ranks, len(test), seed)
    return {"metrics": metrics, "examples": examples, "ranks": ranks.tolist(), "top": top.tolist()}


def _assess_titles(titles: list[str], test: Pairs) -> Result:
    metrics = score_captions(titles, [[title] for title in test.recipes.column("title")])
    examples = dict(zip(test.recipes[:EXAMPLES].column("id"), titles, strict=False))
    return {"metrics": {"photos": len(titles), **metrics}, "examples": examples, "titles": titles}
