"""The stored tables, declared once. The writer, the quality gate and the docs' column tables all read these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import DishlensError
from pipelines.store.files import FORMAT_VERSION, require_known_format

ROWS_PER_GROUP = 20_000

TEXT = pa.string()
TEXTS = pa.list_(pa.field("element", TEXT))


def column(
    name: str,
    kind: pa.DataType,
    description: str,
    *,
    nullable: bool = False,
    unique: bool = False,
    values: Sequence[str] = (),
) -> pa.Field:
    metadata = {"description": description}
    if unique:
        metadata["unique"] = "true"
    if values:
        metadata["values"] = ",".join(values)
    return pa.field(name, kind, nullable=nullable, metadata=metadata)


def table(*columns: pa.Field) -> pa.Schema:
    return pa.schema(columns, metadata={"format_version": str(FORMAT_VERSION)})


def write_table(path: Path, rows: Iterable[Mapping[str, Any]], schema: pa.Schema) -> int:
    """Stream `rows` to a Parquet file and count them. A value that does not fit the schema is an error."""
    count = 0
    remaining = iter(rows)
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        while batch := list(islice(remaining, ROWS_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(batch, schema=schema))
            count += len(batch)
    return count


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with _open(path) as file:
        return file.read(columns=columns)


def iter_rows(path: Path, columns: Sequence[str] | None = None) -> Iterator[dict[str, Any]]:
    """A table's rows as a stream, for tables too large to hold as Python values."""
    with _open(path) as file:
        for batch in file.iter_batches(batch_size=2_000, columns=columns):
            yield from batch.to_pylist()


def _open(path: Path) -> pq.ParquetFile:
    try:
        file = pq.ParquetFile(path)
    except pa.ArrowInvalid as error:
        raise DishlensError(f"{path} is damaged ({error}). Restore it from a backup.") from error
    require_known_format(path, int((file.schema_arrow.metadata or {}).get(b"format_version", FORMAT_VERSION)))
    return file
