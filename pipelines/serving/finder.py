"""Rank recipes for a photo, for some words or for another recipe, and name a photo's ingredients."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from pipelines.dataset.query import matching_rows
from pipelines.errors import DishlensError, UsageError, training_errors
from pipelines.models.files import VOCABULARY, encoders_of
from pipelines.models.indexes import content_key, load_index
from pipelines.serving.predictor import Predictor, in_batches
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.photos import PhotoFile, read_thumbnail
from pipelines.store.workspace import Workspace
from training.registry import MODELS

if TYPE_CHECKING:
    from PIL import Image

    from pipelines.serving.ingredient_filter import IngredientFilter
    from pipelines.serving.text_ranker import TextRanker
    from training.data import Recipes
    from training.model import Retriever
    from training.retrieval.san import StackedAttention

MAP_SIDE = 800

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Match:
    """`dish` is whether the photo shows food: None without a photo, or where no model can tell."""

    id: str
    title: str
    score: float
    dish: bool | None = None
    model_version: str | None = None


@dataclass(frozen=True)
class Ingredient:
    name: str
    probability: float
    dish: bool | None = None
    model_version: str | None = None


def require_query(words: str, with_: Sequence[str], without: Sequence[str], like: str | None) -> None:
    if not (any(map(str.isalnum, words)) or with_ or without or like is not None):
        raise UsageError("Say what to find: some words, an ingredient to require or rule out, or a recipe's id.")


def require_condition(workspace: Workspace, where: str | None, table: Path | None) -> None:
    """Fail on a wrong condition before any model is loaded."""
    if where is None:
        return
    if table is not None:
        raise UsageError("A condition chooses among the dataset's recipes, so it cannot go with a table of recipes.")
    if not len(matching_rows(DatasetVersion.require(workspace), where)):
        log.warning("No recipe fits the condition.")


def best_rows(scores: np.ndarray, top: int) -> np.ndarray:
    """The places of the `top` highest scores, best first and equals in order. Sorting all would outlast a query."""
    if not len(scores):
        return np.arange(0)
    lowest = np.partition(scores, -min(top, len(scores)))[-min(top, len(scores))]
    rows = np.flatnonzero(scores >= lowest)
    return rows[np.argsort(-scores[rows], kind="stable")[:top]]


class RecipeFinder(Predictor):
    """Ranks the current dataset's recipes, or those of a table. They are indexed once, for any number of searches."""

    def __init__(
        self,
        workspace: Workspace,
        name: str | None = None,
        table: Path | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> None:
        super().__init__(workspace, "retrieval", name)
        self.table = table
        self.recipes = self._dataset_recipes() if table is None else self._table_recipes(table, columns, encoding)
        self.retriever = cast("Retriever", self.model)
        gallery = self.dataset.key if table is None else content_key(self.recipes)
        self.index = load_index(workspace, self.artifact, self.retriever, self.recipes, self.variant, gallery)

    @cached_property
    def dataset(self) -> DatasetVersion:
        return DatasetVersion.require(self.workspace)

    def search(self, paths: Sequence[PhotoFile], top: int, where: str | None = None) -> Iterator[list[Match]]:
        """Each photo's best recipes, best first, of those that fit the condition."""
        allowed = None if where is None else matching_rows(self.dataset, where)
        for some in in_batches(paths):
            found = self.retriever.search(self.encode(some), self.index)
            for scores, dish in zip(found, self.shows_food(some), strict=True):
                rows = best_rows(scores, top) if allowed is None else allowed[best_rows(scores[allowed], top)]
                yield self._matches(rows, scores, dish)

    def find(
        self,
        words: str = "",
        with_: Sequence[str] = (),
        without: Sequence[str] = (),
        like: str | None = None,
        top: int = 5,
        where: str | None = None,
    ) -> list[Match]:
        """The recipes that best fit the words, or are most like a recipe, of those with and without these foods."""
        require_query(words, with_, without, like)
        row = None if like is None else int(self.named([like]).rows[0])
        passes = self._filter.test(with_, without) if with_ or without else lambda row: True
        scores, rows = self._text_ranker.rank(words.strip(), row, " ".join(with_))
        if where is not None:
            rows = rows[np.isin(rows, matching_rows(self.dataset, where))]
        return self._matches(np.fromiter(islice(filter(passes, rows), min(top, len(rows))), int), scores)

    def ingredients(self, paths: Sequence[PhotoFile]) -> Iterator[list[Ingredient]]:
        """What each photo probably holds, likeliest first. Only training recipes vote, as in the report's score."""
        from pipelines.models.inputs import split_of
        from training.retrieval.ingredient_votes import predict_ingredients

        voters = self.recipes if self.table else split_of(self.recipes, "train") or self.recipes
        for some in in_batches(paths):
            found = self.retriever.search(self.encode(some), self.index)
            for scores, dish in zip(found, self.shows_food(some), strict=True):
                predicted = predict_ingredients(scores[voters.rows], voters)
                yield [Ingredient(name, probability, dish, self.version) for name, probability in predicted.items()]

    def _matches(self, rows: np.ndarray, scores: np.ndarray, dish: bool | None = None) -> list[Match]:
        found = zip(self.recipes[rows].column("id"), self.recipes[rows].column("title"), scores[rows], strict=True)
        return [Match(recipe_id, title, float(score), dish, self.version) for recipe_id, title, score in found]

    @cached_property
    def _text_ranker(self) -> "TextRanker":
        from pipelines.serving.text_ranker import TextRanker

        return TextRanker(self.workspace, self.retriever, self.recipes, self.index)

    @cached_property
    def _filter(self) -> "IngredientFilter":
        from pipelines.serving.ingredient_filter import IngredientFilter
        from pipelines.vocabulary.stage import load_vocabulary, vocabulary_folder

        # The dataset's facts, not the model's, so that a curator's correction needs no training.
        folder = vocabulary_folder(self.workspace, DatasetVersion.require(self.workspace))
        return IngredientFilter(load_vocabulary(folder or self.artifact.path / VOCABULARY), self.recipes)

    def named(self, ids: Sequence[str]) -> "Recipes":
        """The recipes with these ids, in that order."""
        if unknown := [recipe_id for recipe_id in ids if recipe_id not in self._rows]:
            raise UsageError(f"There is no recipe {unknown[0]!r}. Give the id of one that a search has just found.")
        return self.recipes[np.array([self._rows[recipe_id] for recipe_id in ids], dtype=int)]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {recipe_id: row for row, recipe_id in enumerate(self.recipes.column("id"))}

    @cached_property
    def explainer(self) -> Predictor:
        """The model that `explain` shows: this one if it has attention, else the strongest trained one that has."""
        if MODELS[self.artifact.summary["name"]].attends:
            return self
        trained = {model.summary["name"] for model in TrainedModel.history(self.workspace)}
        for name, entry in reversed(MODELS.items()):
            if entry.attends and name in trained:
                log.info("%s has no attention, so the maps are those of %s", self.artifact.summary["name"], name)
                return Predictor(self.workspace, "retrieval", name)
        raise DishlensError("No model with attention has been trained yet. Run `dishlens train san-cosine` first.")

    def explain(self, path: PhotoFile, recipe_id: str) -> list["Image.Image"]:
        """The photo once for each attention layer, lit where that layer looks for a recipe that `search` gave."""
        from pipelines.models.inputs import translated
        from training.retrieval.attention_maps import draw_attention

        explainer, recipe = self.explainer, self.named([recipe_id])
        if explainer.artifact.summary["vocabulary"] != self.artifact.summary["vocabulary"]:
            recipe = translated(explainer.artifact, recipe)
        (layers,) = cast("StackedAttention", explainer.model).attention_maps(explainer.encode([path]), recipe)
        photo = read_thumbnail(path, MAP_SIDE)
        with training_errors():
            return [draw_attention(photo, p, *encoders_of(explainer.artifact)) for p in layers]

    def _dataset_recipes(self) -> "Recipes":
        from pipelines.models.inputs import recipes_for

        return recipes_for(self.artifact, self.dataset)

    def _table_recipes(self, path: Path, columns: Mapping[str, str] | None, encoding: str | None) -> "Recipes":
        from pipelines.ingest.tables import read_recipes

        table = read_recipes(path, columns, encoding)  # Before torch is loaded, so that a wrong table fails at once

        from pipelines.models.inputs import table_recipes

        recipes = table_recipes(self.artifact, table)
        if not any(recipe.title for recipe in table):
            log.warning("No recipe in %s has a title. If a column holds them, name it with --column title=NAME.", path)
        unknown = int((~recipes.packed.any(axis=1)).sum())
        if unknown and MODELS[self.artifact.summary["name"]].reads_vectors:
            log.warning(
                "%d of the %d recipes in %s have no ingredient that the model knows.", unknown, len(table), path
            )
        return recipes
