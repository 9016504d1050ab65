"""The recipes that an export holds, whatever its format."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from pipelines.dataset.query import rows_at
from pipelines.dataset.schema import RecipeTable
from pipelines.store.exports import SPLIT_NAMES
from pipelines.store.kinds import DatasetVersion
from pipelines.store.tables import TEXT
from pipelines.store.workspace import Workspace
from pipelines.upkeep.export.vectors import PhotoVectors

IMAGE = pa.field("image", pa.struct([("bytes", pa.binary()), ("path", TEXT)]), metadata={"description": "The photo."})
VECTOR = "photo_vector"


@dataclass
class Contents:
    """`places` are those of its rows in the dataset. Elsewhere, a row's number is its place in `places`."""

    workspace: Workspace
    dataset: DatasetVersion
    places: np.ndarray
    where: str | None
    vectors: PhotoVectors | None = None

    def column(self, name: str) -> list[Any]:
        return [value for batch in rows_at(self.dataset, self.places, [name]) for value in batch[name].to_pylist()]

    def rows(self, numbers: np.ndarray) -> Iterator[dict[str, Any]]:
        done = 0
        for batch in rows_at(self.dataset, self.places[numbers], RecipeTable.schema.names):
            rows = batch.to_pylist()
            if self.vectors:
                vectors = self.vectors.rows[numbers[done : done + len(rows)]].astype(np.float32)
                rows = [{**row, VECTOR: vector} for row, vector in zip(rows, vectors, strict=True)]
            done += len(rows)
            yield from rows

    @cached_property
    def splits(self) -> dict[str, np.ndarray]:
        """The numbers of each split's rows, under its name in the export. An empty split is left out."""
        splits = np.array(self.column("split"))
        return {name: np.flatnonzero(splits == split) for split, name in SPLIT_NAMES.items() if split in splits}

    @cached_property
    def licences(self) -> Counter[tuple[str, str | None]]:
        """How many recipes each source has under each licence."""
        return Counter(zip(self.column("source"), self.column("license"), strict=True))

    @cached_property
    def photo_sizes(self) -> np.ndarray:
        """In bytes. A photo that is missing is reported when its turn comes."""
        paths = (self.workspace.root / photo for photo in self.column("photo"))
        return np.array([path.stat().st_size if path.exists() else 0 for path in paths])

    @property
    def schema(self) -> pa.Schema:
        schema = RecipeTable.schema.set(RecipeTable.schema.get_field_index("photo"), IMAGE)
        if not self.vectors:
            return schema
        size = self.vectors.rows.shape[1]
        meaning = f"The {size:,} numbers that the encoder {self.vectors.encoder} gives for the photo."
        return schema.append(pa.field(VECTOR, pa.list_(pa.float32(), size), metadata={"description": meaning}))
