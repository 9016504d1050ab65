"""The formats of an export's shards."""

import base64
import io
import json
import math
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.progress import track
from pipelines.store.exports import SHARDS
from pipelines.store.photos import is_upright
from pipelines.upkeep.export.contents import VECTOR, Contents
from pipelines.upkeep.export.destination import Create
from pipelines.upkeep.export.photos import exported_photo

BYTES_PER_FILE = 500 * 2**20
ROWS_PER_GROUP = 100  # Readers load a group at a time, photos and all.
WORKERS = 8  # open_clip needs a shard for each of its workers, and an even share keeps them all busy.
READ_BY_PILLOW = (".jpg", ".png", ".webp", ".gif", ".bmp")
# `datasets` decodes a column that this entry names, if it is declared just as `datasets` would: nullable.
DECODED = {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}


@dataclass(frozen=True)
class Format:
    """`write` writes a split, and yields each shard's name with its number of recipes."""

    name: str
    ending: str
    media_type: str
    write: Callable[[Create, Contents, str], Iterator[tuple[str, int]]]


def _write_parquet(create: Create, contents: Contents, split: str) -> Iterator[tuple[str, int]]:
    def with_image(row: dict[str, Any]) -> dict[str, Any]:
        path = contents.workspace.root / row["photo"]
        return {**row, "image": exported_photo(path, lambda *_: path.suffix in READ_BY_PILLOW, create)}

    schema, numbers = contents.schema.with_metadata({**contents.schema.metadata, **DECODED}), contents.splits[split]
    rows = map(with_image, track(contents.rows(numbers), f"Exporting {split}", len(numbers)))
    groups = (pa.Table.from_pylist(some, schema) for some in iter(lambda: list(islice(rows, ROWS_PER_GROUP)), []))
    for number, first in enumerate(groups):
        name, size, count = f"{split}-{number:05d}.parquet", 0, 0
        with create(f"{SHARDS}/{name}") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for group in chain([first], groups):
                writer.write_table(group)
                size, count = size + group.nbytes, count + len(group)
                if size >= BYTES_PER_FILE:
                    break
        yield name, count


def _write_webdataset(create: Create, contents: Contents, split: str) -> Iterator[tuple[str, int]]:
    """Rows are dealt out in turn, so that each shard has the same mix of sources."""
    numbers = contents.splits[split]
    rounds = max(1, math.ceil(contents.photo_sizes[numbers].sum() / (BYTES_PER_FILE * WORKERS)))
    shards = [numbers[start :: rounds * WORKERS] for start in range(min(len(numbers), rounds * WORKERS))]
    rows = track(chain.from_iterable(map(contents.rows, shards)), f"Exporting {split}", len(numbers))
    for number, shard in enumerate(shards):
        name = f"{split}-{number:05d}.tar"
        with create(f"{SHARDS}/{name}") as file, tarfile.open(fileobj=file, mode="w|", bufsize=2**20) as archive:
            for row in islice(rows, len(shard)):
                for ending, data in _sample(row, contents.workspace.root, create).items():
                    member = tarfile.TarInfo(f"{row['id']}.{ending}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))
        yield name, len(shard)
    next(rows, None)  # Ends the progress bar.


def _sample(row: dict[str, Any], root: Path, create: Create) -> dict[str, bytes]:
    """Loaders expect the same endings in every sample, and heed neither EXIF orientation nor transparency."""
    image = exported_photo(root / row["photo"], lambda path, data: path.suffix == ".jpg" and is_upright(data), create)
    columns = {name: value for name, value in row.items() if name not in ("photo", VECTOR)} | {"image": image["path"]}
    sample = {
        "jpg": image["bytes"],
        "txt": row["title"].encode(),
        "json": json.dumps(columns, ensure_ascii=False, default=_as_text).encode(),
    }
    if VECTOR in row:
        np.save(vector := io.BytesIO(), row[VECTOR])
        sample["npy"] = vector.getvalue()
    return sample


def _as_text(value: bytes | datetime) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value.isoformat()


PARQUET = Format("parquet", "parquet", "application/x-parquet", _write_parquet)
WEBDATASET = Format("webdataset", "tar", "application/x-tar", _write_webdataset)
FORMATS = {each.name: each for each in (PARQUET, WEBDATASET)}
