"""The public Python calls. Models stay loaded between calls, and a newly promoted one is picked up."""

import os
from collections.abc import Callable, Iterable
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, overload

from PIL import Image

from ingredient_normalization.descriptions import Line, describe
from ingredient_normalization.vocabulary import Vocabulary
from pipelines.dataset.query import select
from pipelines.dataset.versions import named_version
from pipelines.errors import DishlensError, UsageError
from pipelines.serving import loaded
from pipelines.serving.finder import Ingredient, Match, require_condition, require_query
from pipelines.serving.predictor import require_photos
from pipelines.serving.writer import Title
from pipelines.store.photos import PhotoFile
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.loaded import loaded_vocabulary

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["DishlensError", "caption", "explain", "find", "ingredients", "load", "normalize", "parse", "search"]

Location = str | os.PathLike[str]
T = TypeVar("T")


def load(
    where: str | None = None,
    columns: str | Iterable[str] = (),
    *,
    version: str | None = None,
    workspace: Location | None = None,
) -> "pd.DataFrame":
    """The recipes that fit a condition in SQL, with these columns. By default all of both, of the current version.

    `frame.attrs` has the `version`, and the `workspace` that the photos' paths start from.
    """
    dataset = named_version(opened := Workspace(_path(workspace)), version)
    frame = select(dataset, where, columns.split(",") if isinstance(columns, str) else list(columns)).read_pandas()
    frame.attrs.update(version=dataset.key, workspace=str(opened.root))
    return frame


def search(
    photo: Location | bytes,
    top: int = 5,
    *,
    where: str | None = None,
    model: str | None = None,
    recipes: Location | None = None,
    workspace: Location | None = None,
) -> list[Match]:
    """The `top` recipes for a photo, best first, each with `id`, `title`, `score`, `dish` and `model_version`.

    `photo` is a file's path or its content. `model` is a trained model's name or version, else the promoted one.
    `where` is a condition in SQL on the dataset's columns, and `recipes` a table to rank in place of the dataset.
    `workspace` is $DISHLENS_WORKSPACE, else ./workspace.
    """
    _require_count(top)
    file = _usable(photo)
    require_condition(opened := Workspace(_path(workspace)), where, _path(recipes))
    with loaded.recipe_finder(opened, model, _path(recipes)) as finder:
        return next(finder.search([file], top, where))


def find(
    words: str = "",
    top: int = 5,
    *,
    with_: str | Iterable[str] = (),
    without: str | Iterable[str] = (),
    like: str | None = None,
    where: str | None = None,
    model: str | None = None,
    recipes: Location | None = None,
    workspace: Location | None = None,
) -> list[Match]:
    """The `top` recipes for some words, or `like` the recipe of an id, that are `with_` and `without` these foods."""
    _require_count(top)
    if not isinstance(words, str) or not isinstance(like, str | None):
        raise UsageError("`words` and `like` must be text. For `like`, give a match's `id`.")
    query = words, _names(with_), _names(without), like
    require_query(*query)
    require_condition(opened := Workspace(_path(workspace)), where, _path(recipes))
    with loaded.recipe_finder(opened, model, _path(recipes)) as finder:
        return finder.find(*query, top, where)


def ingredients(
    photo: Location | bytes, *, model: str | None = None, workspace: Location | None = None
) -> list[Ingredient]:
    """What a photo probably holds, likeliest first, each with `name`, `probability`, `dish` and `model_version`."""
    file = _usable(photo)
    with loaded.recipe_finder(Workspace(_path(workspace)), model) as finder:
        return next(finder.ingredients([file]))


def caption(photo: Location | bytes, *, model: str | None = None, workspace: Location | None = None) -> Title:
    """A title for a photo: a string that also has `dish` and `model_version`. The arguments are those of `search`."""
    file = _usable(photo)
    with loaded.title_writer(Workspace(_path(workspace)), model) as writer:
        return next(writer.caption([file]))


def explain(
    photo: Location | bytes,
    recipe_id: str,
    *,
    model: str | None = None,
    recipes: Location | None = None,
    workspace: Location | None = None,
) -> list[Image.Image]:
    """The photo once for each attention layer, lit where that layer looks for a recipe that `search` found."""
    file = _usable(photo)
    with loaded.recipe_finder(Workspace(_path(workspace)), model, _path(recipes)) as finder:
        return finder.explain(file, recipe_id)


@overload
def parse(lines: str, *, workspace: Location | None = None) -> Line: ...  # type: ignore[overload-overlap]
@overload
def parse(lines: Iterable[str], *, workspace: Location | None = None) -> list[Line]: ...
def parse(lines: str | Iterable[str], *, workspace: Location | None = None) -> Line | list[Line]:
    """An ingredient line's amount and foods, in a dict as `dishlens parse` prints it. Several lines give a list."""
    return _read_each(describe, lines, workspace)


@overload
def normalize(lines: str, *, workspace: Location | None = None) -> list[str]: ...  # type: ignore[overload-overlap]
@overload
def normalize(lines: Iterable[str], *, workspace: Location | None = None) -> list[list[str]]: ...
def normalize(lines: str | Iterable[str], *, workspace: Location | None = None) -> list[str] | list[list[str]]:
    """An ingredient line's canonical names. Several lines give a list of them for each."""
    return _read_each(Vocabulary.normalize, lines, workspace)


def _read_each(
    read: Callable[[Vocabulary, str], T], given: str | Iterable[str], workspace: Location | None
) -> T | list[T]:
    lines = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    if wrong := [line for line in lines if not isinstance(line, str)]:
        raise UsageError(f"An ingredient line must be text, not {wrong[0]!r}.")
    vocabulary = loaded_vocabulary(Workspace(_path(workspace)))
    return read(vocabulary, given) if isinstance(given, str) else [read(vocabulary, str(line)) for line in lines]


def _require_count(top: int) -> None:
    if not isinstance(top, Integral) or top < 1:
        raise UsageError(f"`top` must be a whole number of at least 1, not {top!r}.")


def _names(given: str | Iterable[str]) -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise UsageError(f"An ingredient is given by its name, or several by a list of names, not {given!r}.")
    return names


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location).expanduser().absolute()


def _usable(photo: Location | bytes) -> PhotoFile:
    if not isinstance(photo, str | os.PathLike | bytes):
        raise UsageError(f"A photo is a file's path or its bytes, not a {type(photo).__name__}.")
    file = photo if isinstance(photo, bytes) else Path(photo).expanduser()
    require_photos([file])
    return file
