"""What a trained model does with held-out pairs, as JSON values."""

from typing import Any

import numpy as np

from training.data import Pairs, Recipes
from training.metrics.captions import score_captions
from training.metrics.ingredients import commonest, score_ingredients
from training.metrics.retrieval import score_bags, score_ranks, true_ranks
from training.model import Captioner, Model, Retriever
from training.retrieval.ingredient_votes import predict_ingredients
from training.retrieval.san import StackedAttention

EXAMPLES = 12
SHOWN = 5
KEPT = 10

Result = dict[str, Any]


def evaluate_model(
    name: str, model: Model, split: Pairs, queries: int, seed: int, gallery: int | None = None
) -> dict[str, Result]:
    """A result for the model and for each variant. `split` is in random order, so its first pairs are a fair sample.

    Each result has `metrics`, and `examples` by recipe id. A retriever's also has each query's `ranks` and `top`
    rows of the gallery; a captioner's has its `titles`. The gallery is the split's start, and bags come from all of it.
    """
    results, test = {}, split[:gallery]
    for label, each in {name: model, **{f"{name}:{key}": value for key, value in model.variants().items()}}.items():
        if isinstance(each, Retriever):
            results[label] = _evaluate_retriever(each, split, test, queries, seed)
        elif isinstance(each, Captioner):
            results[label] = _evaluate_titles(each.caption(test.photos), test)
    if isinstance(model, Captioner) and test.photos.arrays and len(test) > 1:
        *others, last = results[name]["titles"]  # Every recipe gets the title that was written for another's photo.
        results[f"{name}:shuffled"] = {**_evaluate_titles([last, *others], test), "examples": {}}
    return results


def _evaluate_retriever(model: Retriever, split: Pairs, test: Pairs, queries: int, seed: int) -> Result:
    index = model.build_index(split.recipes)
    scores = model.search(test.photos[:queries], index[: len(test)])
    ranks, ids = true_ranks(scores), test.recipes.column("id")
    is_true = np.eye(len(scores), len(test), dtype=bool)
    top = np.lexsort((is_true, -scores))[:, :KEPT]  # Among equals the true recipe comes last, as in its rank.
    examples: dict[str, Result] = {
        ids[query]: {
            "rank": int(ranks[query]),
            "top": [{"id": ids[row], "score": float(scores[query, row])} for row in rows[:SHOWN]],
        }
        for query, rows in enumerate(top[:EXAMPLES])
    }
    if isinstance(model, StackedAttention):
        shown = test[: len(examples)]
        for example, layers in zip(examples.values(), model.attention_maps(shown.photos, shown.recipes), strict=True):
            example["attention"] = layers.astype(float).round(6).tolist()
    bags = score_bags(
        lambda rows: true_ranks(model.search(split.photos[rows[:queries]], index[rows])), len(split), seed
    )
    metrics = {**score_ranks(ranks, len(test), seed), "bags": bags}
    return {"metrics": metrics, "examples": examples, "ranks": ranks.tolist(), "top": top.tolist()}


def evaluate_ingredients(model: Retriever, train: Recipes, test: Pairs) -> dict[str, Any]:
    """The ingredients that training recipes vote for, and the baseline that always names the commonest."""
    index, truths = model.build_index(train), test.recipes.column("ingredients")
    predicted = [
        predict_ingredients(scores, train) for some in test.photos.batches(64) for scores in model.search(some, index)
    ]
    baseline = [commonest(train.column("ingredients"))] * len(test)
    return {
        "photos": len(test),
        **score_ingredients(predicted, truths),
        "commonest": score_ingredients(baseline, truths),
    }


def _evaluate_titles(titles: list[str], test: Pairs) -> Result:
    metrics = score_captions(titles, [[title] for title in test.recipes.column("title")])
    examples = dict(zip(test.recipes[:EXAMPLES].column("id"), titles, strict=False))
    return {"metrics": {"photos": len(titles), **metrics}, "examples": examples, "titles": titles}
