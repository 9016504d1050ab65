"""The stored tables, declared once. The writer, the quality gate and the docs' column tables all read these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import DishlensError
from pipelines.files import FORMAT_VERSION, require_known_format

SPLITS = ("train", "val", "test")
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


RECIPES = table(
    column("id", TEXT, "A hash of `source` and `key`; the same in every version.", unique=True),
    column("source", TEXT, "The site or import that the recipe came from."),
    column("key", TEXT, "The recipe's own id at its source, else its canonical URL, else a hash of its content."),
    column("url", TEXT, "The recipe's page.", nullable=True),
    column("title", TEXT, "The name of the dish."),
    column("category", TEXT, "The source's category for the dish.", nullable=True),
    column("ingredient_lines", TEXTS, "The ingredient lines as the source wrote them."),
    column("ingredients", TEXTS, "Distinct canonical names in order of appearance, also those too rare for a bit."),
    column("ingredient_vector", pa.binary(), "Packed bits: `numpy.unpackbits` gives 1 at each name's `position`."),
    column("instructions", TEXTS, "The steps; empty where the source has none."),
    column("photo", TEXT, "The photo's path, relative to the workspace."),
    column("group", TEXT, "Shared by recipes that are copies or have the same photo: the smallest `id` among them."),
    column("split", TEXT, "The recipe's split; the same in every version.", values=SPLITS),
)

VOCABULARY = table(
    column("id", pa.int64(), "The entry's number; never changed or reused.", unique=True),
    column("position", pa.int32(), "The entry's bit in this version's vectors.", unique=True),
    column("name", TEXT, "The canonical name.", unique=True),
    column("aliases", TEXTS, "Other spellings and synonyms that lead to this name."),
    column("recipes", pa.int64(), "How many raw recipes have this ingredient."),
)

MENTIONS = table(
    column("name", TEXT, "An ingredient's name as recipes write it.", unique=True),
    column("recipes", pa.list_(pa.field("element", pa.uint32())), "The places of those recipes among the raw ones."),
    column("examples", TEXTS, "A few of the lines that hold it."),
)

VOCABULARY_IDS = table(
    column("id", pa.int64(), "An entry's number.", unique=True),
    column("name", TEXT, "The name that the entry had when it first got a bit, before any rename.", unique=True),
)

REJECTS = table(
    column("source", TEXT, "The site or import that the row came from."),
    column("origin", TEXT, "The file and row, or the URL."),
    column("reason", TEXT, "Why the row was left out."),
    column("detail", TEXT, "What was wrong in this case.", nullable=True),
    column("id", TEXT, "The recipe's id, where the row got as far as being a recipe.", nullable=True),
)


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
