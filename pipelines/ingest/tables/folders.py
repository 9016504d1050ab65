"""Find the table of recipes in a folder."""

import re
from collections.abc import Mapping
from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.ingest.tables.formats import read_rows
from pipelines.ingest.tables.recipes import recipe_columns

TABLE_ENDING = re.compile(r"\.(?:csv|tsv|tab|json|jsonl|ndjson|xlsx?|xlsm|parquet|pq)(?:\.gz)?$", re.IGNORECASE)


def tables_in(folder: Path) -> list[Path]:
    """The files that are named as tables, without hidden ones, Excel's lock files and Recipe1M's side files."""
    return sorted(
        path
        for path in folder.iterdir()
        if TABLE_ENDING.search(path.name) and not path.name.startswith((".", "~$", "layer2", "det_ingrs"))
    )


def find_table(folder: Path, chosen: Mapping[str, str] | None, encoding: str | None) -> Path:
    tables = tables_in(folder)
    if len(tables) > 1:
        tables = [path for path in tables if _has_recipes(path, chosen, encoding)] or tables
    if not tables:
        raise DishlensError(f"{folder} holds no table or saved pages. Name a CSV, xlsx, JSON or Parquet file.")
    if len(tables) > 1:
        names = ", ".join(path.name for path in tables[:10])
        raise DishlensError(f"{folder} holds several tables ({names}). Import them one by one.")
    return tables[0]


def _has_recipes(path: Path, chosen: Mapping[str, str] | None, encoding: str | None) -> bool:
    try:
        return any("ingredients" in row.cells for row in read_rows(path, recipe_columns(chosen), encoding))
    except DishlensError:
        return False
