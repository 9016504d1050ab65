"""The stored tables, declared once. The writer, the quality gate and the docs' column tables all read these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import DishlensError
from pipelines.store.artifacts import Artifact
from pipelines.store.files import FORMAT_VERSION, require_known_format

T = TypeVar("T")

ROWS_PER_GROUP = 20_000
ROWS_PER_BATCH = 2_000

TEXT = pa.string()
TEXTS = pa.list_(pa.field("element", TEXT))


class Column(Generic[T]):
    """Declares a column of a `Table`. Read on a stored table, it streams the column's values."""

    def __init__(
        self,
        kind: pa.DataType,
        description: str,
        *,
        nullable: bool = False,
        unique: bool = False,
        values: Sequence[str] = (),
    ) -> None:
        metadata = {"description": description, "unique": "true" * unique, "values": ",".join(values)}
        self.field = pa.field("", kind, nullable, {name: value for name, value in metadata.items() if value})

    def __set_name__(self, owner: type, name: str) -> None:
        self.field = self.field.with_name(name)

    def __get__(self, table: "Table", owner: type) -> Iterator[T]:
        name = self.field.name
        return (row[name] for row in table.rows(name))


class Table:
    """A subclass declares a table's columns and, if it is part of a stored output, its file."""

    file: ClassVar[str]
    schema: ClassVar[pa.Schema]

    def __init_subclass__(cls) -> None:
        fields = [each.field for each in vars(cls).values() if isinstance(each, Column)]
        cls.schema = pa.schema(fields, metadata={"format_version": str(FORMAT_VERSION)})

    def __init__(self, output: Artifact | Path) -> None:
        self.path = (output if isinstance(output, Path) else output.path) / self.file

    def write(self, rows: Iterable[Mapping[str, Any]]) -> int:
        return write_table(self.path, rows, self.schema)

    def stored_columns(self) -> list[str]:
        """Those in the file, which may be older than some that are declared."""
        with _open(self.path) as file:
            return list(file.schema_arrow.names)

    def batches(self, *names: str) -> Iterator[pa.RecordBatch]:
        """A stream of whole rows, or of these columns. A column that is newer than the file is null."""
        wanted = list(names or self.schema.names)
        with _open(self.path) as file:
            for batch in file.iter_batches(batch_size=ROWS_PER_BATCH, columns=wanted):
                yield self._as_declared(batch, wanted)

    def rows(self, *names: str) -> Iterator[dict[str, Any]]:
        return (row for batch in self.batches(*names) for row in batch.to_pylist())

    def row(self, number: int) -> dict[str, Any]:
        """One whole row, for which only its row group is read."""
        with _open(self.path) as file:
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                if number < size:
                    return dict.fromkeys(self.schema.names) | file.read_row_group(group).slice(number, 1).to_pylist()[0]
                number -= size
        raise IndexError(f"{self.path} has no such row")

    def arrow(self, *names: str) -> pa.Table:
        """All of `batches` at once."""
        wanted = list(names or self.schema.names)
        return self._as_declared(read_table(self.path, wanted), wanted)

    def _as_declared(self, stored: Any, names: list[str]) -> Any:
        schema = pa.schema(map(self.schema.field, names))
        columns = dict(zip(stored.schema.names, stored.columns, strict=True))
        filled = [columns.get(field.name, pa.nulls(len(stored), field.type)) for field in schema]
        return type(stored).from_arrays(filled, schema=schema)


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


def _open(path: Path) -> pq.ParquetFile:
    try:
        file = pq.ParquetFile(path)
    except pa.ArrowInvalid as error:
        raise DishlensError(f"{path} is damaged ({error}). Restore it from a backup.") from error
    require_known_format(path, int((file.schema_arrow.metadata or {}).get(b"format_version", FORMAT_VERSION)))
    return file
