"""Read a source's stored rows again, for the fields that its recipes were stored without."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any

from crawlers.mapping import cells, lines
from crawlers.mapping.cells import normalize_name
from pipelines.ingest.tables.details import details_of
from pipelines.ingest.tables.photo_files import PHOTO_ENDING
from pipelines.ingest.tables.recipes import PARSERS, SPLIT_NAMES, joined, photo_in, recipe_columns, with_photo_url
from pipelines.ingest.tables.rows import Layout, TableRow
from pipelines.store.files import digest_of
from pipelines.store.raw import RawSource
from pipelines.store.recipes import RawRecipe

# For each field of a table, the raw recipe's field that it fills, and how
FILLED: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "id": ("key", cells.text),
    "ingredients": ("ingredient_lines", lines.ingredient_lines),
    "split": ("split", lambda cell: SPLIT_NAMES.get(normalize_name(cells.text(cell) or ""))),
    **{name: (name, PARSERS.get(name, cells.optional_text)) for name in ("title", "instructions", "url", "category")},
}
# A recipe's rows, the likeliest to be its present one first
ROWS = """
    SELECT id, row FROM row_owners JOIN imported_rows USING (digest)
    ORDER BY id, origin IN (SELECT origin FROM rejects), imported_rows.rowid DESC
"""


def reread_rows(source: RawSource) -> Iterator[RawRecipe]:
    """Each recipe that came from a table, with the details of its row. Its text, key, split and photo stay."""
    keys = {digest_of([source.name, key]): key for key in source.keys()}  # noqa: SIM118
    for recipe_id, stored in groupby(source.connection.execute(ROWS), lambda found: found[0]):
        if recipe_id in keys and (recipe := source.get(keys[recipe_id])):
            readings = (_reading(json.loads(row), recipe) for _, row in stored)
            row, _ = min(readings, key=lambda reading: reading[1])
            yield with_photo_url(replace(recipe, **details_of(row)), _read(photo_in, row.cells.get("photo")))


def _reading(original: Any, recipe: RawRecipe) -> tuple[TableRow, int]:
    """The row as it was imported, and how many of the recipe's fields it does not give, as an older form would not.

    What `--column` said is not stored, so a column is known by the value that it gave.
    """
    parts = original if isinstance(original, list) else [original]
    row, chosen, missed = _row(parts, {}), {}, 0
    for field, (filled, read) in FILLED.items():
        if (value := getattr(recipe, filled) or None) != _read(read, row.cells.get(field)):
            named = (name for name, cell in row.others.items() if value and _read(read, cell) == value)
            chosen[field] = next(named, "")
            missed += not chosen[field]
            if value and not chosen[field] and field != "id" and field in row.cells:
                del chosen[field]  # It is the usual column, which an earlier release read in another way.
    if "photo" not in row.cells and (recipe.photo or recipe.photo_problem):
        photos = (name for name, cell in row.others.items() if isinstance(cell, str) and PHOTO_ENDING.search(cell))
        chosen["photo"] = next(photos, "")
    return _row(parts, chosen), missed


def _read(read: Callable[[Any], Any], cell: Any) -> Any:
    try:
        return read(cell) or None
    except cells.CellError:
        return None


def _row(parts: list[dict[str, Any]], chosen: dict[str, str]) -> TableRow:
    return joined([_layout(tuple(part), tuple(chosen.items())).row("", list(part.values()), part) for part in parts])


@lru_cache(maxsize=256)
def _layout(header: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Layout:
    return Layout(recipe_columns(dict(chosen)), header)
