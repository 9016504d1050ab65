"""Reduce a dataset to scalar columns. Great Expectations is slow and wrong on list columns."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipelines.dataset.duplicates.recipes import text_hash
from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.progress import track
from pipelines.store.kinds import DatasetVersion
from pipelines.store.reasons import EXCUSED
from pipelines.vocabulary.schema import VocabularyTable

TABLES = {"recipes": RecipeTable, "vocabulary": VocabularyTable, "rejects": RejectTable}
SHARED = ("photo", "text", "group")


def facts_of(root: Path, dataset: DatasetVersion, max_reject_share: float) -> list[pd.DataFrame]:
    """What the expectations read of each of the `TABLES`, with a `label` that names each row in a finding."""
    recipes, vocabulary, rejects = (_declared_columns(dataset, name) for name in TABLES)
    facts = _row_facts(root, dataset)
    lost = RejectTable(dataset).arrow("source", "origin", "reason").to_pandas()
    faults = lost["reason"].where(_is_counted_fault(lost, facts["source"], max_reject_share))
    return [
        recipes.join(facts).assign(label=recipes["recipes.id"], fault="none"),
        vocabulary.assign(label=vocabulary["vocabulary.id"].astype(str)),
        rejects.assign(label=lost["origin"], fault=faults),
    ]


def _declared_columns(dataset: DatasetVersion, table: str) -> pd.DataFrame:
    """Whether each column has a value, and the value itself where an expectation needs it."""
    columns = {}
    for field in TABLES[table].schema:
        values = TABLES[table](dataset).arrow(field.name)[field.name]
        columns[f"{table}.{field.name} is present"] = values.is_valid()
        if {b"unique", b"values"} & field.metadata.keys():
            columns[f"{table}.{field.name}"] = values
    return pa.table(columns).to_pandas()


def _is_counted_fault(rejects: pd.DataFrame, kept: pd.Series, limit: float) -> pd.Series:
    """A fault counts if its source lost over `limit` of its rows to faults.

    So a large source without photos neither outweighs a small one with its few faults, nor hides the other's.
    """
    is_fault = ~rejects["reason"].isin(EXCUSED)
    shares = rejects["source"][is_fault].value_counts() / pd.concat([kept, rejects["source"]]).value_counts()
    return is_fault & rejects["source"].isin(shares.index[shares > limit])


def _row_facts(root: Path, dataset: DatasetVersion) -> pd.DataFrame:
    """For each recipe: whether its vector and photo are sound, and how many splits its photo, text and group are in."""
    recipes = RecipeTable(dataset)
    positions = {row["name"]: row["position"] for row in VocabularyTable(dataset).rows()}
    frame = recipes.arrow("source", "photo", "group", "split").to_pandas()
    rows = recipes.rows("title", "ingredient_lines", "ingredients", "ingredient_vector")
    derived = [(_vector_agrees(row, positions), _text(row)) for row in track(rows, "Checking rows", len(frame))]
    frame[["vector_agrees", "text"]] = pd.DataFrame(derived, columns=["vector_agrees", "text"])
    frame["photo_intact"] = ~frame["photo"].isin(_damaged(root, frame["photo"].dropna().unique().tolist()))
    for shared in SHARED:
        frame[f"splits_of_{shared}"] = frame.groupby(shared)["split"].transform("nunique")
    return frame.drop(columns=[*SHARED, "split"])


def _vector_agrees(row: dict[str, Any], positions: dict[str, int]) -> bool:
    vector = row["ingredient_vector"] or b""
    expected = {positions[name] for name in row["ingredients"] or () if name in positions}
    bits = np.unpackbits(np.frombuffer(vector, np.uint8)).view(bool).nonzero()[0]
    return len(vector) == (len(positions) + 7) // 8 and set(bits.tolist()) == expected


def _text(row: dict[str, Any]) -> int:
    return text_hash(row["title"], row["ingredient_lines"] or ())


def _is_intact(photo: Path) -> bool:
    try:
        return hashlib.sha256(photo.read_bytes()).hexdigest() == photo.stem
    except OSError:
        return False


def _damaged(root: Path, photos: list[str]) -> list[str]:
    """A photo was decoded when it was stored under its hash, so it is readable as long as the hash holds."""

    def damaged_among(batch: list[str]) -> list[str]:
        return [photo for photo in batch if not _is_intact(root / photo)]

    batches = [photos[start : start + 1000] for start in range(0, len(photos), 1000)]
    with ThreadPoolExecutor(2) as pool:
        found = track(pool.map(damaged_among, batches), "Checking photos, in thousands", len(batches))
        return [photo for batch in found for photo in batch]
