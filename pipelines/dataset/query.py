"""Read the recipes of a dataset version that fit a condition in SQL."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import UsageError
from pipelines.store.kinds import DatasetVersion


def matching_ids(dataset: DatasetVersion | Path, where: str, called: str = "The condition") -> set[str]:
    from pipelines.dataset.sql import rows_where

    return set(rows_where(RecipeTable(dataset), where, "id", called=called)["id"].to_pylist())


def matching_rows(dataset: DatasetVersion, where: str | None) -> np.ndarray:
    """The places of the rows that fit, in order. Without a condition, all do."""
    if where is None:
        return np.arange(dataset.summary["rows"])
    from pipelines.dataset.sql import rows_where

    return rows_where(RecipeTable(dataset), where, "file_row_number")[0].to_numpy()


def select(
    dataset: DatasetVersion, where: str | None = None, columns: Sequence[str] = (), limit: int | None = None
) -> pa.RecordBatchReader:
    """A stream of the rows that fit, with these columns or all. A mistake is raised before the first row."""
    names = list(dict.fromkeys(name.strip().lower() for name in columns if name.strip())) or RecipeTable.schema.names
    if unknown := [name for name in names if name not in RecipeTable.schema.names]:
        raise UsageError(f"There is no column {unknown[0]!r}. The columns are {', '.join(RecipeTable.schema.names)}.")
    return rows_at(dataset, matching_rows(dataset, where)[:limit], names)


def rows_at(dataset: DatasetVersion, rows: np.ndarray, names: Sequence[str]) -> pa.RecordBatchReader:
    """A stream of these columns of the rows at some places, which are in order."""

    def batches() -> Iterator[pa.RecordBatch]:
        start = 0
        for batch in RecipeTable(dataset).batches(*names):
            first, last = rows.searchsorted([start, start + len(batch)])
            if first == len(rows):
                return
            yield batch.take(rows[first:last] - start)
            start += len(batch)

    return pa.RecordBatchReader.from_batches(pa.schema(map(RecipeTable.schema.field, names)), batches())
