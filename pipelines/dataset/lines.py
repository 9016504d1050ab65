"""Write `lines.parquet` while the recipes are first read, so that no line is parsed for it a second time."""

from collections.abc import Iterable
from itertools import islice, repeat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ingredient_normalization.descriptions import describe
from ingredient_normalization.vocabulary import Vocabulary
from pipelines.dataset.schema import LineTable, RecipeTable
from pipelines.store.recipes import RawRecipe
from pipelines.store.tables import TEXT

LINES_PER_GROUP = 60_000


def write_lines(folder: Path, recipes: Iterable[RawRecipe], vocabulary: Vocabulary) -> None:
    """Lines repeat, so each distinct one of a row group is described once."""
    pairs = (pair for recipe in recipes for pair in zip(repeat(recipe.id), recipe.ingredient_lines))
    described = LineTable.schema.remove(0)
    with pq.ParquetWriter(LineTable(folder).path, LineTable.schema, compression="zstd") as writer:
        while group := list(islice(pairs, LINES_PER_GROUP)):
            ids, lines = (pa.array(column, TEXT) for column in zip(*group, strict=True))
            coded = lines.dictionary_encode()
            rows = [describe(vocabulary, line) for line in coded.dictionary.to_pylist()]
            columns = pa.Table.from_pylist(rows, described).take(coded.indices).columns
            writer.write_table(pa.Table.from_arrays([ids, *columns], schema=LineTable.schema))


def keep_lines(source: Path, folder: Path) -> None:
    """Give `folder` the lines that its recipes have in `source`, which may be the same folder."""
    kept, aside = set(RecipeTable(folder).id), LineTable(folder).path.with_suffix(".kept")
    with (
        pq.ParquetFile(LineTable(source).path) as file,
        pq.ParquetWriter(aside, LineTable.schema, compression="zstd") as writer,
    ):
        for group in map(file.read_row_group, range(file.num_row_groups)):
            writer.write_table(group.filter(pa.array([each in kept for each in group["id"].to_pylist()])))
    aside.replace(LineTable(folder).path)
