"""Write a dataset version as a folder that Hugging Face `datasets` loads: Parquet with the photos in it, and a card."""

import hashlib
import io
import json
import shutil
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError, UsageError
from pipelines.progress import track
from pipelines.store.exports import CARD, filling
from pipelines.store.kinds import DatasetVersion
from pipelines.store.photos import decode_photo
from pipelines.store.tables import TEXT
from pipelines.store.workspace import Workspace
from pipelines.upkeep.card import data_card
from pipelines.vocabulary.schema import VocabularyTable

SPLIT_NAMES = {"train": "train", "val": "validation", "test": "test"}
BYTES_PER_FILE = 500 * 2**20
ROWS_PER_GROUP = 100  # Readers load a group at a time, photos and all.
READ_EVERYWHERE = (".jpg", ".png", ".webp", ".gif", ".bmp")

IMAGE = pa.field("image", pa.struct([("bytes", pa.binary()), ("path", TEXT)]), metadata={"description": "The photo."})
# `datasets` decodes a column that this entry names, if it is declared just as `datasets` would: nullable.
SCHEMA = RecipeTable.schema.set(RecipeTable.schema.get_field_index("photo"), IMAGE).with_metadata(
    {**RecipeTable.schema.metadata, "huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}
)


def export(workspace: Workspace, folder: Path, version: str | None = None) -> DatasetVersion:
    """Fill a new or empty folder, all at once or not at all, and give the version."""
    with filling(workspace, folder) as aside:
        dataset = _version(workspace, version)
        (aside / "data").mkdir()
        _write(workspace, dataset, aside)
    return dataset


def _version(workspace: Workspace, key: str | None) -> DatasetVersion:
    stored = {each.key: each for each in DatasetVersion.history(workspace)}
    if key and key not in stored:
        raise UsageError(f"There is no dataset version {key}. The stored ones are: {', '.join(stored) or 'none'}.")
    dataset = stored[key] if key else DatasetVersion.require(workspace)
    if not dataset.summary["rows"]:
        raise DishlensError("The dataset has no rows, as no recipe has a title and a photo. Import some that do.")
    return dataset


def _write(workspace: Workspace, dataset: DatasetVersion, folder: Path) -> None:
    counts = {split: count for split, count in dataset.summary["splits"].items() if count}
    for split, count in counts.items():
        rows = (row for row in RecipeTable(dataset).rows() if row["split"] == split)
        filled = ({**row, "image": _image(workspace.root / row["photo"])} for row in rows)
        _write_split(folder / "data", SPLIT_NAMES[split], track(filled, f"Exporting {split}", count))
    shutil.copyfile(VocabularyTable(dataset).path, VocabularyTable(folder).path)
    card = data_card(dataset, {SPLIT_NAMES[split]: count for split, count in counts.items()}, SCHEMA)
    (folder / CARD).write_text(card, encoding="utf-8")


def _write_split(folder: Path, name: str, rows: Iterator[dict[str, Any]]) -> None:
    groups = (pa.Table.from_pylist(some, SCHEMA) for some in iter(lambda: list(islice(rows, ROWS_PER_GROUP)), []))
    for number, first in enumerate(groups):
        size = 0
        with pq.ParquetWriter(folder / f"{name}-{number:05d}.parquet", SCHEMA, compression="zstd") as writer:
            for group in chain([first], groups):
                writer.write_table(group)
                if (size := size + group.nbytes) >= BYTES_PER_FILE:
                    break


def _image(path: Path) -> dict[str, Any]:
    """The stored bytes; or a JPEG, where plain Pillow might not read those."""
    data = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(data).hexdigest() != path.stem:
        raise DishlensError(f"The photo {path} is missing or damaged. Run `dishlens verify`.")
    if path.suffix in READ_EVERYWHERE:
        return {"bytes": data, "path": path.name}
    file = io.BytesIO()
    decode_photo(data).save(file, "JPEG", quality=95)
    return {"bytes": file.getvalue(), "path": f"{path.stem}.jpg"}
