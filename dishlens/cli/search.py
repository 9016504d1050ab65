"""Commands that ask the trained models."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dishlens.cli.common import (
    ColumnOption,
    Commands,
    EncodingOption,
    Where,
    chosen_columns,
    label_generated,
    print_result,
)
from pipelines.errors import UsageError
from pipelines.store.workspace import Workspace

if TYPE_CHECKING:
    from pipelines.serving.finder import Match, RecipeFinder

commands = Commands()

PhotosArgument = Annotated[list[Path], typer.Argument(metavar="PHOTO...", help="Photo files.")]
ModelOption = Annotated[str | None, typer.Option(metavar="M", help="A name or version. Else the promoted model.")]
TopOption = Annotated[int, typer.Option(min=1, metavar="K", help="How many recipes to show.")]
RecipesOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Rank this table, not the dataset.")]

log = logging.getLogger(__name__)


@commands.command()
def search(
    workspace: Workspace,
    photos: PhotosArgument,
    top: TopOption = 5,
    where: Where = None,
    model: ModelOption = None,
    recipes: RecipesOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the attention maps for each best recipe here.")
    ] = None,
) -> None:
    """Find the recipes that match each photo."""
    from pipelines.serving.map_files import MapFolder
    from pipelines.serving.predictor import require_photos

    require_photos(photos)
    folder = explain and MapFolder(explain)
    finder = _open_finder(workspace, model, recipes, column, encoding, where)
    for photo, matches in zip(photos, finder.search(photos, top, where), strict=True):
        lines = [_line(rank, match) for rank, match in enumerate(matches, 1)]
        dish = matches[0].dish if matches else finder.shows_food([photo])[0]
        result = _answer(photo, dish, finder.version) | {"results": list(map(_fields, matches))}
        if folder and matches:
            result["attention"] = folder.save(photo, finder.explain(photo, matches[0].id))
            lines += [f"Attention: {path}" for path in result["attention"]]
        print_result(result, "\n".join([str(photo), *lines]))


@commands.command()
def find(
    workspace: Workspace,
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS]", help="In English or Chinese.")] = None,
    with_: Annotated[list[str] | None, typer.Option("--with", metavar="NAME", help="Require an ingredient.")] = None,
    without: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Rule an ingredient out.")] = None,
    like: Annotated[str | None, typer.Option(metavar="ID", help="Find recipes like this one.")] = None,
    top: TopOption = 5,
    where: Where = None,
    model: ModelOption = None,
    recipes: RecipesOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Find recipes by words, by their ingredients, or like another."""
    from pipelines.serving.finder import require_query

    query = " ".join(words or ()), with_ or [], without or [], like
    require_query(*query)
    finder = _open_finder(workspace, model, recipes, column, encoding, where)
    matches = finder.find(*query, top, where)
    for rank, match in enumerate(matches, 1):
        print_result(_fields(match) | {"model_version": finder.version}, _line(rank, match))
    if not matches:
        log.info("No recipe fits all of that.")


@commands.command()
def ingredients(workspace: Workspace, photos: PhotosArgument, model: ModelOption = None) -> None:
    """Name the ingredients that each photo probably holds."""
    from pipelines.serving.predictor import require_photos

    require_photos(photos)
    finder = _open_finder(workspace, model)
    for photo, found in zip(photos, finder.ingredients(photos), strict=True):
        guesses = [{"name": each.name, "probability": each.probability} for each in found]
        result = _answer(photo, finder.shows_food([photo])[0], finder.version) | {"ingredients": guesses}
        lines = [f"{each.probability:5.0%}  {each.name}" for each in found]
        print_result(result, "\n".join([str(photo), *lines]))


@commands.command()
def caption(workspace: Workspace, photos: PhotosArgument, model: ModelOption = None) -> None:
    """Write a title for each photo."""
    from pipelines.serving.predictor import require_photos
    from pipelines.serving.writer import TitleWriter

    require_photos(photos)
    writer = TitleWriter(workspace, model)
    label_generated(workspace)
    for photo, title in zip(photos, writer.caption(photos), strict=True):
        result = _answer(photo, title.dish, writer.version) | {"caption": title}
        print_result(result, title if len(photos) == 1 else f"{photo}: {title}")


def _open_finder(
    workspace: Workspace,
    model: str | None,
    table: Path | None = None,
    columns: list[str] | None = None,
    encoding: str | None = None,
    where: str | None = None,
) -> "RecipeFinder":
    from pipelines.serving.finder import RecipeFinder, require_condition

    require_condition(workspace, where, table)
    if table is None and (columns or encoding):
        raise UsageError("--column and --encoding describe a table. Name it with --recipes FILE.")
    finder = RecipeFinder(workspace, model, table, chosen_columns(columns), encoding)
    label_generated(workspace)
    return finder


def _answer(photo: Path, dish: bool | None, version: str) -> dict[str, Any]:
    if dish is False:
        log.warning("%s does not look like food, so its answer means little.", photo)
    return {"photo": photo.absolute(), "dish": dish, "model_version": version}


def _fields(match: "Match") -> dict[str, Any]:
    return {"id": match.id, "title": match.title, "score": match.score}


def _line(rank: int, match: "Match") -> str:
    return f"{rank:3}. {match.score:6.3f}  {match.title}  [{match.id}]"
