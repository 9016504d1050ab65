"""Write `lines.parquet` while the recipes are first read, so that no line is parsed for it a second time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ingredient_normalization.descriptions import describe
from ingredient_normalization.vocabulary import Vocabulary
from pipelines.dataset.schema import LineTable, RecipeTable
from pipelines.store.recipes import RawRecipe


def write_lines(folder: Path, recipes: Iterable[RawRecipe], vocabulary: Vocabulary) -> None:
    LineTable(folder).write(row for recipe in recipes for row in _rows(recipe, vocabulary))


def _rows(recipe: RawRecipe, vocabulary: Vocabulary) -> Iterator[dict[str, Any]]:
    recipe_id = recipe.id
    return ({"id": recipe_id, **describe(vocabulary, line)} for line in recipe.ingredient_lines)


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
