"""Show how `import` would read a path, and store nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError
from pipelines.ingest.exported import exported_recipes, holds_export
from pipelines.ingest.importing import ImportOptions, opened, source_for
from pipelines.ingest.saved_pages import holds_saved_pages
from pipelines.ingest.tables.entries import Entry
from pipelines.ingest.tables.folders import Collection, find_collection
from pipelines.ingest.tables.formats import read_rows
from pipelines.ingest.tables.recipes import recipe_columns
from pipelines.store.recipes import EMPTY, RawRecipe, Reject
from pipelines.store.workspace import Workspace

ROWS_SHOWN = 5


@dataclass(frozen=True)
class Preview:
    """`columns` has the table's names for each field. Pages and exports have neither those nor one `source`."""

    source: str | None
    files: int
    columns: dict[str, list[str]]
    recipes: list[dict[str, Any]]
    rejects: list[dict[str, Any]]


def preview(workspace: Workspace, path: Path, options: ImportOptions) -> Preview:
    with opened(workspace, path, options) as content:
        if holds_export(content):
            return Preview(options.source, 1, {}, list(map(_stated, islice(exported_recipes(content), ROWS_SHOWN))), [])
        if holds_saved_pages(content):
            return Preview(options.source, 1, {}, list(islice(_of_pages(content), ROWS_SHOWN)), [])
        collection = find_collection(content, options.columns, options.encoding)
        source = source_for(workspace, collection.path if content == path else path, collection, options)
        entries = options.reader(collection, source).entries()
        first = list(islice(entries, ROWS_SHOWN))
        if not any(isinstance(each.result, RawRecipe) for each in first):  # A missing column shows only at the end.
            first += islice((each for each in entries if isinstance(each.result, RawRecipe)), 1)
        recipes = [
            _stated(each.result) | {"photo": _photo(each, collection)}
            for each in first
            if isinstance(each.result, RawRecipe)
        ]
        rejects = [vars(each.result) for each in first if isinstance(each.result, Reject)]
        return Preview(source, len(collection.files), _columns(collection, options), recipes, rejects)


def _stated(recipe: RawRecipe) -> dict[str, Any]:
    said = {name: value for name, value in vars(recipe).items() if value not in (*EMPTY, "") and name != "source"}
    return {"title": None, **said}


def _photo(entry: Entry, collection: Collection) -> str | None:
    if entry.problem:
        return ": ".join(entry.problem)
    if entry.file:
        return str(entry.file).removeprefix(f"{collection.folder.resolve()}/")
    return f"{len(entry.data):,} bytes in the table" if entry.data else entry.url


def _columns(collection: Collection, options: ImportOptions) -> dict[str, list[str]]:
    for file in collection.files:
        try:
            rows = read_rows(file, recipe_columns(options.columns), options.encoding)
            return dict(next((row.columns for row in rows if "ingredients" in row.columns), {}))
        except DishlensError:
            continue
    return {}


def _of_pages(path: Path) -> Iterator[dict[str, Any]]:
    from crawlers.sources import named_for
    from crawlers.sources.site import NO_SITE, Site
    from pipelines.ingest.saved_pages.files import saved_files
    from pipelines.ingest.saved_pages.pages import pages_in

    for file, kind in saved_files(path):
        for page in (saved.page for saved in pages_in(file, kind, path, lambda origin, failure: None)):
            for recipe in (named_for(page.url) or Site)(page.url).read(page).recipes:
                text = {"ingredient_lines": recipe.ingredients, "instructions": recipe.instructions}
                photo = recipe.image_url and recipe.image_url.removeprefix(NO_SITE)
                yield {"title": recipe.title, "origin": page.url.removeprefix(NO_SITE), **text, "photo": photo}
