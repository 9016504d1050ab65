"""Use trained models on new photos."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from pipelines.errors import DishlensError, UsageError, training_errors
from pipelines.features.encoding import encode_photos, ensure_encoder
from pipelines.models.files import encoders_of, load_model
from pipelines.models.lookup import choose_model
from pipelines.serving.recipe_index import content_key, stored_index
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.photos import PhotoFile, read_photo
from pipelines.store.workspace import Workspace
from training.registry import MODELS, Task

if TYPE_CHECKING:
    from PIL import Image

    from training.data import Photos, Recipes
    from training.model import Captioner, Model, Retriever
    from training.retrieval.san import StackedAttention

PHOTOS_AT_ONCE = 64
MAP_SIDE = 800

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Match:
    id: str
    title: str
    score: float


def require_photos(paths: Sequence[PhotoFile]) -> None:
    """Fail on an unusable photo before any model is loaded or any result is given."""
    for path in paths:
        read_photo(path, at_least=32)


def best_rows(scores: np.ndarray, top: int) -> np.ndarray:
    """The places of the `top` highest scores, best first and equals in order. Sorting all would outlast a query."""
    lowest = np.partition(scores, -min(top, len(scores)))[-min(top, len(scores))]
    rows = np.flatnonzero(scores >= lowest)
    return rows[np.argsort(-scores[rows], kind="stable")[:top]]


class _Predictor:
    """A trained model with its encoders. `name` may be `MODEL:variant`."""

    def __init__(self, workspace: Workspace, task: Task, name: str | None) -> None:
        self.workspace = workspace
        model_name, _, self.variant = (name or "").strip().lower().partition(":")
        self.artifact = choose_model(workspace, task, model_name or None)

    @property
    def name(self) -> str:
        return f"{self.artifact.summary['name']}:{self.variant}".removesuffix(":")

    @cached_property
    def model(self) -> "Model":
        model = load_model(self.artifact)
        if self.variant and self.variant not in model.variants():
            name = self.artifact.summary["name"]
            raise UsageError(f"{name} has no variant `{self.variant}`. Use `--model {name}`.")
        return model.variants()[self.variant] if self.variant else model

    def encode(self, paths: Sequence[PhotoFile]) -> Iterator["Photos"]:
        """The photos' features, some at a time. They are not stored."""
        from training.data import Photos

        encoders = [ensure_encoder(self.workspace, spec) for spec in encoders_of(self.artifact)]
        for start in range(0, len(paths), PHOTOS_AT_ONCE):
            some, arrays = paths[start : start + PHOTOS_AT_ONCE], {}
            for encoder in encoders:
                batches = list(encode_photos(encoder, some))
                arrays.update({name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]})
            yield Photos(np.arange(len(some)), arrays)


class RecipeFinder(_Predictor):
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
        self.recipes = self._dataset_recipes() if table is None else self._table_recipes(table, columns, encoding)
        self.retriever = cast("Retriever", self.model)
        gallery = DatasetVersion.require(workspace).key if table is None else content_key(self.recipes)
        source = {"model": self.artifact.key, "variant": self.variant, "gallery": gallery}
        self.index = stored_index(workspace, self.retriever, self.recipes, source)

    def search(self, paths: Sequence[PhotoFile], top: int) -> Iterator[list[Match]]:
        """Each photo's best recipes, best first."""
        for photos in self.encode(paths):
            for scores in self.retriever.search(photos, self.index):
                rows = best_rows(scores, top)
                best = self.recipes[rows]
                yield list(map(Match, best.column("id"), best.column("title"), scores[rows].tolist()))

    def named(self, ids: Sequence[str]) -> "Recipes":
        """The recipes with these ids, in that order."""
        if unknown := [recipe_id for recipe_id in ids if recipe_id not in self._rows]:
            raise UsageError(f"There is no recipe {unknown[0]!r}. Give the id of one that a search has just found.")
        return self.recipes[np.array([self._rows[recipe_id] for recipe_id in ids], dtype=int)]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {recipe_id: row for row, recipe_id in enumerate(self.recipes.column("id"))}

    @cached_property
    def explainer(self) -> _Predictor:
        """The model that `explain` shows: this one if it has attention, else the strongest trained one that has."""
        if MODELS[self.artifact.summary["name"]].attends:
            return self
        trained = {model.summary["name"] for model in TrainedModel.history(self.workspace)}
        for name, entry in reversed(MODELS.items()):
            if entry.attends and name in trained:
                log.info("%s has no attention, so the maps are those of %s", self.artifact.summary["name"], name)
                return _Predictor(self.workspace, "retrieval", name)
        raise DishlensError("No model with attention has been trained yet. Run `dishlens train san-cosine` first.")

    def explain(self, path: PhotoFile, recipe_id: str) -> list["Image.Image"]:
        """The photo once for each attention layer, lit where that layer looks for a recipe that `search` gave."""
        from pipelines.models.inputs import translated
        from training.retrieval.attention_maps import draw_attention

        explainer, recipe = self.explainer, self.named([recipe_id])
        if explainer.artifact.summary["vocabulary"] != self.artifact.summary["vocabulary"]:
            recipe = translated(explainer.artifact, recipe)
        (layers,) = cast("StackedAttention", explainer.model).attention_maps(next(explainer.encode([path])), recipe)
        photo = read_photo(path, at_least=MAP_SIDE)
        photo.thumbnail((MAP_SIDE, MAP_SIDE))
        with training_errors():
            return [draw_attention(photo, p, *encoders_of(explainer.artifact)) for p in layers]

    def _dataset_recipes(self) -> "Recipes":
        from pipelines.models.inputs import recipes_for

        return recipes_for(self.artifact, DatasetVersion.require(self.workspace))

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


class TitleWriter(_Predictor):
    def __init__(self, workspace: Workspace, name: str | None = None) -> None:
        super().__init__(workspace, "captions", name)

    def caption(self, paths: Sequence[PhotoFile]) -> Iterator[str]:
        for photos in self.encode(paths):
            yield from cast("Captioner", self.model).caption(photos)
