"""Models that stay loaded between requests, and are loaded anew when the workspace has changed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipelines.dataset.schema import RecipeTable
from pipelines.serving.finder import RecipeFinder
from pipelines.serving.writer import TitleWriter
from pipelines.store.files import state_of_files
from pipelines.store.kinds import DatasetVersion
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace

# All that decides which model a name stands for, and which recipes it ranks.
WATCHED = ("current/dataset.json", "current/retrieval.json", "current/captions.json", "models", "dishlens.toml")

_one_at_a_time = threading.Lock()  # A model takes all cores, and two requests must not both load it.


@contextmanager
def recipe_finder(workspace: Workspace, model: str | None = None, table: Path | None = None) -> Iterator[RecipeFinder]:
    with _one_at_a_time:
        yield _load_finder(workspace.root, model, table, _state(workspace, table))


@contextmanager
def title_writer(workspace: Workspace, model: str | None = None) -> Iterator[TitleWriter]:
    with _one_at_a_time:
        yield _load_writer(workspace.root, model, _state(workspace))


def _state(workspace: Workspace, table: Path | None = None) -> str:
    tables = [] if table is None else [table]
    return state_of_files(map(str, [*(workspace.root / name for name in WATCHED), *tables]))


@lru_cache(maxsize=2)
def _load_finder(root: Path, model: str | None, table: Path | None, state: str) -> RecipeFinder:
    return RecipeFinder(Workspace(root), model, table)


@lru_cache(maxsize=2)
def _load_writer(root: Path, model: str | None, state: str) -> TitleWriter:
    return TitleWriter(Workspace(root), model)


def is_generated(workspace: Workspace) -> bool:
    """Whether the dataset has the demo's recipes, which say nothing about real food."""
    return GENERATED_SOURCE in DatasetVersion.require(workspace).summary["sources"]


def recipe(workspace: Workspace, recipe_id: str) -> dict[str, Any] | None:
    """A recipe of the current dataset, with all its columns."""
    dataset = DatasetVersion.require(workspace)
    row = _photos(dataset)["id"].index(recipe_id).as_py()
    return None if row < 0 else RecipeTable(dataset).row(row)


def recipe_photo(workspace: Workspace, recipe_id: str) -> Path | None:
    """The photo of a recipe of the current dataset."""
    recipes = _photos(DatasetVersion.require(workspace))
    row = recipes["id"].index(recipe_id).as_py()
    return None if row < 0 else workspace.root / recipes["photo"][row].as_py()


@lru_cache(maxsize=1)
def _photos(dataset: DatasetVersion) -> pa.Table:
    return RecipeTable(dataset).arrow("id", "photo")
