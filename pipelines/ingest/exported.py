"""Import a dataset that `export` wrote. Its recipes go back to their sources, so they keep their ids and splits."""

import json
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from pipelines.errors import DishlensError
from pipelines.ingest.counts import IngestCounts
from pipelines.progress import track
from pipelines.store import raw, takedowns
from pipelines.store.exports import CARD, ORIGINALS, SHARDS, SIZES, SPLIT_NAMES
from pipelines.store.photos import PhotoError, photo_bytes, store_photo
from pipelines.store.recipes import SPLITS, RawRecipe
from pipelines.store.workspace import Workspace

ORIGIN = "exported as "
STATED = {field.name for field in fields(RawRecipe)}
CHECKED = TypeAdapter(RawRecipe)

Pair = tuple[RawRecipe, dict[str, Any]]  # With its photo's `path` and `bytes`


def holds_export(folder: Path) -> bool:
    return (folder / "vocabulary.parquet").is_file() and bool(_shards(folder))


def import_export(workspace: Workspace, folder: Path, into: str | None, drop_others: bool) -> IngestCounts:
    """`into` names one source for all recipes, which gives them new ids."""
    _require_whole(folder)
    originals = {path.stem: path for path in folder.glob(f"{ORIGINALS}/*") if not path.is_symlink()}
    counts, keys = IngestCounts(""), defaultdict(set)
    pairs = track((pair for shard in _shards(folder) for pair in _pairs(shard, into)), f"Importing {folder.name}")
    for name, of_source in groupby(pairs, lambda pair: pair[0].source):
        if takedowns.read_takedowns(workspace).has("source", name):
            counts.rejected[takedowns.REASON] += sum(1 for _ in of_source)
            continue
        with raw.writing(workspace, name) as source:
            for recipe, image in of_source:
                keys[name].add(recipe.key)
                if source.refuses(recipe):
                    counts.rejected[takedowns.REASON] += 1
                elif (stored := source.get(recipe.key)) and not stored.origin.startswith(ORIGIN):
                    counts.changes["unchanged"] += 1  # What came from the source itself is at least as new.
                else:
                    photo = _stored(workspace, recipe, originals.get(Path(image["path"]).stem) or image["bytes"])
                    counts.changes[source.put(replace(recipe, photo=photo))] += 1
    for name in keys if drop_others else ():
        with raw.writing(workspace, name) as source:
            for key in source.keys() - keys[name]:
                source.remove(key)
    return replace(counts, source=", ".join(keys))


def exported_recipes(folder: Path) -> Iterator[RawRecipe]:
    return (recipe for shard in _shards(folder) for recipe, _ in _pairs(shard, None))


def _shards(folder: Path) -> list[Path]:
    patterns = (f"{SHARDS}/{split}-[0-9]*.{ending}" for split in SPLIT_NAMES.values() for ending in READERS)
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def _require_whole(folder: Path) -> None:
    try:
        listed = json.loads((folder / SIZES).read_bytes()) if (folder / SIZES).exists() else ()  # The first had none.
    except ValueError as error:
        raise DishlensError(f"{folder / SIZES} is damaged ({error}). Copy it again.") from error
    if lost := [name for name in (CARD, *(f"{SHARDS}/{each}" for each in listed)) if not (folder / name).exists()]:
        raise DishlensError(f"The export in {folder} is not whole: it lacks {lost[0]}. Copy it again.")


def _stored(workspace: Workspace, recipe: RawRecipe, photo: Path | bytes) -> str:
    try:
        return store_photo(workspace, photo if isinstance(photo, bytes) else photo_bytes(photo))
    except PhotoError as error:
        raise DishlensError(f"The recipe {recipe.origin} has no usable photo: {error}. Copy it again.") from error


def _pairs(shard: Path, into: str | None) -> Iterator[Pair]:
    try:
        for number, row in enumerate(READERS[shard.suffix[1:]](shard), start=1):
            stated = {name: value for name, value in row.items() if name in STATED}
            stated |= {"origin": f"{ORIGIN}{shard.name} row {number}", "extra": json.loads(row.get("extra") or "{}")}
            stated |= {"key": first, "own_key": row["key"]} if (first := row.get("first_key")) else {}
            stated |= {"source": into, "own_key": None, "key": row["id"]} if into else {}
            if row["split"] not in SPLITS:
                raise ValueError(f"row {number} has the split {row['split']!r}")
            yield CHECKED.validate_python(stated), {part: row["image"][part] for part in ("path", "bytes")}
    except (pa.ArrowException, tarfile.TarError, OSError, ValueError, KeyError, TypeError) as error:
        raise DishlensError(f"{shard} is not as `export` wrote it ({error}). Copy it again.") from error


def _parquet_rows(shard: Path) -> Iterator[dict[str, Any]]:
    with pq.ParquetFile(shard) as file:
        for row in (row for batch in file.iter_batches(batch_size=100) for row in batch.to_pylist()):
            yield {**row, "collected_at": (time := row.get("collected_at")) and time.isoformat()}


def _webdataset_rows(shard: Path) -> Iterator[dict[str, Any]]:
    with tarfile.open(shard, "r|") as archive:
        for _, members in groupby(archive, lambda member: Path(member.name).stem):
            files = {Path(each.name).suffix: file.read() for each in members if (file := archive.extractfile(each))}
            row = json.loads(files[".json"])
            yield {**row, "image": {"path": row["image"], "bytes": files[".jpg"]}}


READERS = {"parquet": _parquet_rows, "tar": _webdataset_rows}
