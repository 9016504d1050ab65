"""Excel workbooks. Every visible sheet that has the table's header is read."""

import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import Columns
from pipelines.ingest.tables.limits import MAX_COLUMNS
from pipelines.ingest.tables.rows import TableRow, best_fit, rows_of_grid
from pipelines.ingest.tables.streams import require_unpacked_size


def read_sheets(path: Path, columns: Columns) -> Iterator[TableRow]:
    try:
        with zipfile.ZipFile(path) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise DishlensError(f"{path} is an archive, not an xlsx workbook. Unpack it, or save it as xlsx.")
            require_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:  # Given a name, openpyxl would judge the file by its ending.
            yield from _rows(path, file, columns)
    except (DishlensError, OSError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile, zlib and its XML parser through.
        raise DishlensError(f"{path} is not a readable xlsx workbook ({error}). Save it again.") from error


def _rows(path: Path, file: Any, columns: Columns) -> Iterator[TableRow]:
    with warnings.catch_warnings(action="ignore"):
        workbook = load_workbook(file, read_only=True, data_only=True)
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    fits = [best_fit(_lines(sheet), columns) for sheet in sheets]
    best = max(fits)
    # A sheet that shares only a column or two with the best one is a legend or a lookup list.
    chosen = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == best or fit[0] > best[0] / 2]
    for sheet in chosen:
        yield from rows_of_grid(path, _lines(sheet), columns, sheet=f"{sheet.title} ")


def _lines(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut rows off.
    for line in sheet.iter_rows():
        yield [_displayed_value(cell) for cell in line[:MAX_COLUMNS]]


def _displayed_value(cell: Any) -> Any:
    """A cell's value as Excel shows it, where that differs: the number 7 under the format 000 is the id 007."""
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, int) and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    return value
