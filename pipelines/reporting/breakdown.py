"""Test scores by source and by language."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

import langcodes

from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.stated import detected_language
from pipelines.store.kinds import DatasetVersion
from training.metrics.captions import cider_d_by_title


def break_down(dataset: DatasetVersion, results: Mapping[str, Mapping[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """A row of scores for each source and each language, largest first. `results` has each task's, by recipe id."""
    ranks, titles = results.get("retrieval", {}), results.get("captions", {})
    rows = RecipeTable(dataset).rows("id", "source", "title", "language", "ingredient_lines")
    recipes = {row["id"]: row for row in rows if row["id"] in ranks or row["id"] in titles}
    truths = [recipes[each]["title"] for each in titles]
    ciders = dict(zip(titles, cider_d_by_title(list(titles.values()), truths), strict=True)) if titles else {}
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for recipe_id, recipe in recipes.items():
        groups["Source"][recipe["source"]].append(recipe_id)
        groups["Language"][_language_of(recipe)].append(recipe_id)

    def scores(name: str, ids: list[str]) -> dict[str, Any]:
        ranked = [ranks[each] for each in ids if each in ranks]
        values = {
            "mrr": [1 / rank for rank in ranked],
            "first": [rank == 1 for rank in ranked],
            "top_ten": [rank <= 10 for rank in ranked],
            "cider_d": [ciders[each] for each in ids if each in ciders],
        }
        means = {key: fmean(each) if each else None for key, each in values.items()}
        return {"name": name, "queries": len(ranked), "titles": len(values["cider_d"]), **means}

    return {
        by: [scores(*group) for group in sorted(members.items(), key=lambda group: (-len(group[1]), group[0]))]
        for by, members in groups.items()
    }


def _language_of(recipe: Mapping[str, Any]) -> str:
    """Its name. Older versions of the dataset have no such column."""
    code = recipe["language"] or detected_language(recipe["title"], [], recipe["ingredient_lines"])
    return langcodes.get(code).display_name() if code else "Unknown"
