"""Stored datasets and users' tables, as the views that models read. Importing this loads torch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from pipelines.dataset.schema import RecipeTable
from pipelines.features.stage import chosen_rows, stored_features
from pipelines.features.texts import embed_texts, encode_texts
from pipelines.models.files import VOCABULARY
from pipelines.progress import track
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.recipes import RawRecipe
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.schema import VocabularyTable
from pipelines.vocabulary.stage import load_vocabulary
from training.data import Pairs, Photos, Recipes
from training.options import EncoderSpec

Fetch = Callable[[str, np.ndarray], list[Any]]


def dataset_recipes(dataset: DatasetVersion) -> Recipes:
    """A dataset's recipes, with its own vectors."""
    fetch, count = _dataset_columns(dataset)
    names = VocabularyTable(dataset).arrow("position", "name").sort_by("position")["name"]
    return replace(_recipes(fetch("ingredient_vector", np.arange(count)), len(names), fetch), names=names.to_pylist())


def recipes_for(model: TrainedModel, dataset: DatasetVersion) -> Recipes:
    """A dataset's recipes, in the vocabulary that a model was trained with, which may be an older one."""
    if model.summary["vocabulary"] == dataset.inputs["vocabulary"]:
        return dataset_recipes(dataset)
    return _vectorised(model, *_dataset_columns(dataset))


def table_recipes(model: TrainedModel, table: Sequence[RawRecipe]) -> Recipes:
    """Recipes from outside the workspace, in a model's vocabulary. Their `id` is the table's own."""

    def fetch(name: str, rows: np.ndarray) -> list[Any]:
        values = [getattr(table[row], "key" if name == "id" else name) for row in rows]
        return [value or "" for value in values] if name == "title" else values

    return _vectorised(model, fetch, len(table))


def translated(model: TrainedModel, recipes: Recipes) -> Recipes:
    """Recipes that were read for another model, in this one's vocabulary."""
    return _vectorised(model, lambda name, rows: recipes[rows].column(name), len(recipes))


def split_of(recipes: Recipes, split: str) -> Recipes:
    return recipes[np.array([each == split for each in recipes.column("split")], dtype=bool)]


def with_texts(workspace: Workspace, recipes: Recipes, any_device: bool = False) -> Recipes:
    """The recipes, with access to the workspace's text vectors. A bundle has none, and stores none."""
    embed = encode_texts if workspace.read_only else partial(embed_texts, any_device=any_device)
    return replace(recipes, embed=partial(embed, workspace))


def with_photos(
    workspace: Workspace, recipes: Recipes, encoders: Iterable[EncoderSpec], most: int | None = None
) -> Pairs:
    """A dataset's recipes, each with its photo's features; or only so many of them, and then the others without."""
    chosen = np.array(chosen_rows(recipes.column("photo"), most), dtype=int)
    recipes = recipes[np.concatenate([chosen, np.setdiff1d(np.arange(len(recipes)), chosen)])]
    photos = recipes[: len(chosen)].column("photo")
    arrays = {}
    for spec in encoders if photos else ():
        arrays.update(stored_features(workspace, spec, photos))
    rows = np.arange(len(photos))
    recipes = with_texts(workspace, recipes)
    return Pairs(rows, Photos(rows, arrays, recipes.embed), recipes)


def _dataset_columns(dataset: DatasetVersion) -> tuple[Fetch, int]:
    """A reader that loads each column when it is first asked for, and the number of rows."""

    @cache
    def column(name: str) -> Any:
        return RecipeTable(dataset).arrow(name)[name]

    return lambda name, rows: column(name).take(rows).to_pylist(), len(column("id"))


def _vectorised(model: TrainedModel, fetch: Fetch, count: int) -> Recipes:
    vocabulary = load_vocabulary(model.path / VOCABULARY)
    recipes = track(fetch("ingredient_lines", np.arange(count)), "Reading ingredients")
    names = [vocabulary.names(lines) for lines in recipes]

    def fetch_with_names(name: str, rows: np.ndarray) -> list[Any]:
        return [names[row] for row in rows] if name == "ingredients" else fetch(name, rows)

    return _recipes([vocabulary.vector(each) for each in names], vocabulary.size, fetch_with_names)


def _recipes(vectors: Sequence[bytes], size: int, fetch: Fetch) -> Recipes:
    packed = np.frombuffer(b"".join(vectors), np.uint8).reshape(len(vectors), (size + 7) // 8)
    return Recipes(np.arange(len(vectors)), packed, size, fetch)
