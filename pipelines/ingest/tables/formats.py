"""Tell a table's format by its content, and read it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import Columns
from pipelines.ingest.tables.delimited import read_delimited
from pipelines.ingest.tables.json_files import read_json_rows
from pipelines.ingest.tables.quads import recipes_of_pages, starts_with_quads
from pipelines.ingest.tables.rows import TableRow, rows_of_objects
from pipelines.ingest.tables.streams import TextFile, require_unpacked_size
from pipelines.text import require_file

JSON_START = re.compile(r"\s*(?:\{|\[\s*(?:[\[\]{]|$))|\s*(?://|#).*\n\s*\{")
JSON_ENDING = re.compile(r"\.(?:json|jsonl|ndjson)(?:\.gz)?$", re.IGNORECASE)


def read_rows(path: Path, columns: Columns, encoding: str | None = None) -> Iterator[TableRow]:
    """A stream of the rows of a file in any of the formats. A text file may be gzipped."""
    require_file(path)
    with path.open("rb") as stream:
        magic = stream.read(4)
    if magic == b"PAR1":
        return rows_of_objects(path, _parquet_objects(path), columns)
    if magic == b"PK\x03\x04":
        from pipelines.ingest.tables.sheets import read_sheets

        return read_sheets(path, columns)
    if magic == b"\xd0\xcf\x11\xe0":
        raise DishlensError(f"{path} is an old or password-protected Excel file. Save it as plain xlsx or CSV.")
    file = TextFile(path, encoding)
    with file.open() as text:
        start = text.read(10_000)
    if not start.strip():
        raise DishlensError(f"{path} is empty. Check that it was saved whole.")
    if path.suffix.lower() in (".cook", ".md", ".markdown"):
        from pipelines.ingest.tables.documents import read_document

        return rows_of_objects(path, [("item 1", read_document(file))], columns)
    if starts_with_quads(start):
        return rows_of_objects(path, recipes_of_pages(file), columns)
    is_json = JSON_START.match(start) or JSON_ENDING.search(path.name)
    return read_json_rows(file, columns) if is_json else read_delimited(file, columns)


def _parquet_objects(path: Path) -> Iterator[tuple[str, Any]]:
    try:
        with pq.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            require_unpacked_size(path, sum(group.total_byte_size for group in groups))
            rows = (row for batch in file.iter_batches(batch_size=256) for row in batch.to_pylist())
            yield from ((f"row {number}", row) for number, row in enumerate(rows, start=1))
    except (pa.ArrowException, OSError) as error:
        raise DishlensError(f"{path} is not a readable Parquet file ({error}). Copy it again.") from error
