"""Give a retriever's ranks the dataset's titles and categories, and a user's list of which recipes are one dish."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.ingest.tables import Columns, cells, read_rows
from pipelines.store.kinds import DatasetVersion
from training.metrics.dishes import best_match_table, unseen_dish_table

COLUMNS = Columns({"id": ["id"], "dish": ["dish"]}, "dish", "It needs the columns id and dish.", chosen={"id": "id"})

log = logging.getLogger(__name__)


class DishTables:
    """`relevance` is a table with the columns id and dish. Recipes with the same dish are versions of each other."""

    def __init__(self, dataset: DatasetVersion, relevance: Path | None) -> None:
        rows = RecipeTable(dataset).rows("id", "key", "title", "category", "split")
        self._recipes = {row["id"]: row for row in rows}
        self._dishes = None if relevance is None else self._read_dishes(relevance)

    def of(self, gallery: Sequence[str], result: Mapping[str, Any]) -> dict[str, Any]:
        """Both tables, for a result whose queries are the gallery's first recipes."""
        ranks, recipes = result["ranks"], [self._recipes[each] for each in gallery]
        titles, train = [recipe["title"] for recipe in recipes], self._train
        return {
            "best_match": best_match_table(
                ranks=ranks,
                truths=range(len(ranks)),
                top=result["top"],
                gallery_titles=titles,
                relevant=self._versions(gallery),
            ),
            "unseen_dishes": unseen_dish_table(
                ranks=ranks,
                query_titles=titles[: len(ranks)],
                query_categories=[recipe["category"] for recipe in recipes[: len(ranks)]],
                train_titles=[recipe["title"] for recipe in train],
                train_categories=[recipe["category"] for recipe in train],
            ),
        }

    @cached_property
    def _train(self) -> list[dict[str, Any]]:
        return [recipe for recipe in self._recipes.values() if recipe["split"] == "train"]

    def _versions(self, gallery: Sequence[str]) -> dict[int, set[int]] | None:
        if self._dishes is None:
            return None
        dishes = {place: self._dishes[each] for place, each in enumerate(gallery) if each in self._dishes}
        places = defaultdict(set)
        for place, dish in dishes.items():
            places[dish].add(place)
        return {place: places[dish] for place, dish in dishes.items()}

    def _read_dishes(self, path: Path) -> dict[str, str]:
        """Each recipe's dish, by the dataset's id. The file may use those ids or the sources' own."""
        owners = defaultdict(set)
        for recipe in self._recipes.values():
            for name in (recipe["id"], recipe["key"]):
                owners[name].add(recipe["id"])
        dishes: dict[str, str] = {}
        unknown = []
        for name, dish in _labels(path):
            if name not in owners:
                unknown.append(name)
            elif len(owners[name]) > 1:
                raise DishlensError(f"{path}: several sources have the id {name}. Use the `id` in recipes.parquet.")
            elif dishes.setdefault(min(owners[name]), dish) != dish:
                raise DishlensError(f"{path} gives the recipe {name} two dishes. Keep one.")
        if not dishes:
            raise DishlensError(f"{path} names no recipe of the dataset. Use the `id` or `key` in recipes.parquet.")
        if unknown:
            log.warning("%d ids in %s are not in the dataset; the first is %s.", len(unknown), path, unknown[0])
        return dishes


def _labels(path: Path) -> Iterator[tuple[str, str]]:
    for row in read_rows(path, COLUMNS):
        try:
            if row.problem:
                raise cells.CellError(row.problem)
            name, dish = cells.text(row.cells.get("id")), cells.text(row.cells.get("dish"))
        except cells.CellError as error:
            raise DishlensError(f"{path}, {row.place}: {error}. Correct that row.") from error
        if name and dish:
            yield name, dish.casefold()
