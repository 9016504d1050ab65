"""CSV with any usual separator. A strict first pass settles the dialect and the limits."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import Columns
from pipelines.ingest.tables.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS
from pipelines.ingest.tables.rows import HEADER_WITHIN_ROWS, TableRow, best_fit, rows_of_grid
from pipelines.ingest.tables.streams import TextFile

SEPARATORS = ",\t;|"
QUOTED_WORDS = re.compile(r'"[^"]+"[^"].*')  # As in: "Drunken" chops

Quoting = Literal[0, 3]


def read_delimited(file: TextFile, columns: Columns) -> Iterator[TableRow]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    separator = max(SEPARATORS, key=lambda separator: _separator_score(file, separator, columns))
    try:
        quoting: Quoting = csv.QUOTE_MINIMAL
        widths = _validate(file, separator, quoting)
    except DishlensError:
        # Some programs never quote, so a quotation mark is plain text.
        quoting = csv.QUOTE_NONE
        widths = _validate(file, separator, quoting)
        if len(widths) > 1 or _quotes_cells(file, separator):
            raise
    lines = csv.reader(file.lines(), delimiter=separator, quoting=quoting, skipinitialspace=True)
    return rows_of_grid(file.path, lines, columns)


def _separator_score(file: TextFile, separator: str, columns: Columns) -> tuple[int, ...]:
    """The header decides. Where it has a single name, the separator that cuts all rows alike does."""
    rows = list(_first_rows(file, separator))
    widths = set(map(len, rows))
    return *best_fit(rows, columns), -len(widths), max(widths, default=0)


def _quotes_cells(file: TextFile, separator: str) -> bool:
    cells = (cell.strip() for line in file.lines() for cell in line.split(separator))
    return any(cell.startswith('"') and not QUOTED_WORDS.fullmatch(cell) for cell in cells)


def _first_rows(file: TextFile, separator: str) -> Iterator[list[str]]:
    with suppress(csv.Error):  # `_validate` reports it, if this is the separator.
        rows = csv.reader(file.lines(), delimiter=separator, skipinitialspace=True)
        yield from (row[:MAX_COLUMNS] for row in islice(filter(any, rows), HEADER_WITHIN_ROWS))


def _validate(file: TextFile, separator: str, quoting: Quoting) -> set[int]:
    """The widths of the file's rows. Broken quoting is an error, as it would swallow the rows after it unseen."""
    rows = csv.reader(
        _trimmed(file, separator), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    widths = set()
    line = 1
    try:
        for row in rows:
            if len(row) > MAX_COLUMNS:
                raise csv.Error(f"over {MAX_COLUMNS:,} columns")
            widths.add(len(row))
            line = rows.line_num + 1
    except csv.Error as error:
        raise DishlensError(
            f"{file.path} line {line} cannot be read: {error}. Look there for a quotation mark that is not closed."
        ) from error
    return widths - {0}


def _trimmed(file: TextFile, separator: str) -> Iterator[str]:
    """The lines without spaces after a closing quote, which do no harm but fail a strict reader."""
    padding = re.compile(rf'" +(?=[{separator}\n]|$)')
    return (padding.sub('"', line) for line in file.lines())
