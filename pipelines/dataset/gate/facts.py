"""Reduce a dataset to scalar columns. Great Expectations is slow and wrong on list columns."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.dataset.duplicates.recipes import text_hash
from pipelines.progress import track
from pipelines.store.files import file_digest
from pipelines.store.tables import iter_rows, read_table


def declared_columns(path: Path, schema: pa.Schema) -> pd.DataFrame:
    """Each column's values where a rule needs them; else just a mark where a value is present."""
    columns = {}
    for field in schema:
        values = read_table(path, [field.name])[field.name]
        if not {b"unique", b"values"} & field.metadata.keys():
            values = pc.if_else(values.is_valid(), 1, None)
        columns[field.name] = values
    return pa.table(columns).to_pandas()


def row_facts(root: Path, dataset: Path) -> pd.DataFrame:
    """For each recipe: whether its vector and photo are sound, and how many splits its photo, text and group are in."""
    recipes = dataset / "recipes.parquet"
    positions = {row["name"]: row["position"] for row in iter_rows(dataset / "vocabulary.parquet")}
    frame = read_table(recipes, ["id", "source", "photo", "group", "split"]).to_pandas()
    rows = iter_rows(recipes, ["title", "ingredient_lines", "ingredients", "ingredient_vector"])
    derived = [(_vector_agrees(row, positions), _text(row)) for row in track(rows, "Checking rows", len(frame))]
    frame[["vector_agrees", "text"]] = pd.DataFrame(derived, columns=["vector_agrees", "text"])
    frame["photo_intact"] = ~frame["photo"].isin(_damaged(root, frame["photo"].dropna().unique().tolist()))
    for shared in ("photo", "text", "group"):
        frame[f"splits_of_{shared}"] = frame.groupby(shared)["split"].transform("nunique")
    return frame


def _vector_agrees(row: dict[str, Any], positions: dict[str, int]) -> bool:
    vector = row["ingredient_vector"] or b""
    expected = {positions[name] for name in row["ingredients"] or () if name in positions}
    bits = np.unpackbits(np.frombuffer(vector, np.uint8)).view(bool).nonzero()[0]
    return len(vector) == (len(positions) + 7) // 8 and set(bits.tolist()) == expected


def _text(row: dict[str, Any]) -> int:
    return text_hash(row["title"], row["ingredient_lines"] or ())


def _damaged(root: Path, photos: list[str]) -> list[str]:
    """A photo was decoded when it was stored under its hash, so it is readable as long as the hash holds."""

    def damaged_among(batch: list[str]) -> list[str]:
        paths = ((photo, root / photo) for photo in batch)
        return [photo for photo, path in paths if not (path.is_file() and file_digest(path) == path.stem)]

    batches = [photos[start : start + 1000] for start in range(0, len(photos), 1000)]
    with ThreadPoolExecutor(4) as pool:
        found = track(pool.map(damaged_among, batches), "Checking photos, in thousands", len(batches))
        return [photo for batch in found for photo in batch]
