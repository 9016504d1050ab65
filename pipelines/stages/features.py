"""Compute the features of a dataset's photos, in shards that any worker can take."""

import logging
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from pipelines import artifacts
from pipelines.features.encoding import encode_photos, encoder_key, ensure_encoder
from pipelines.features.store import FeatureStore, StoredRows
from pipelines.files import digest_of, read_json, write_json
from pipelines.models import catalog
from pipelines.progress import track
from pipelines.schemas import read_table
from pipelines.workspace import Workspace
from training.options import EncoderSpec

MOST_SHARDS = 256  # For each encoder. Airflow maps a task over at most 1,024 values.

Shard = dict[str, str]

log = logging.getLogger(__name__)


def plan_shards(workspace: Workspace, dataset_key: str, models: Iterable[str]) -> list[Shard]:
    """The work that is left before these models can train. Each shard names a stored list of photos."""
    table = read_table(artifacts.get(workspace, "datasets", dataset_key).path / "recipes.parquet", ["photo", "split"])
    rows = table.to_pylist()
    train = [row["photo"] for row in rows if row["split"] == "train"]
    held_out = [row["photo"] for row in rows if row["split"] != "train"]
    needed: dict[EncoderSpec, list[str]] = {}
    for options in (catalog.options_of(workspace, name) for name in models):
        for spec in catalog.encoders_of(workspace, options):
            needed.setdefault(spec, [*held_out]).extend(train[row] for row in chosen_rows(train, options.most_pairs()))
    return [shard for spec, photos in needed.items() for shard in _plan(workspace, spec, photos)]


def chosen_rows(photos: Sequence[str], most: int | None) -> Sequence[int]:
    """All rows, or so many with the lowest hashes: a fair sample that a larger one, or a new dataset, mostly keeps."""
    rows = range(len(photos))
    return rows if most is None else sorted(rows, key=photos.__getitem__)[:most]


def extract_shard(workspace: Workspace, shard: Shard) -> None:
    """Do one shard. Doing it again, or on two workers at once, is harmless."""
    plan = _plan_file(workspace, shard)
    try:
        photos = read_json(plan)["photos"]
    except FileNotFoundError:  # A plan is removed once it is done.
        return
    encoder = artifacts.get(workspace, "encoders", shard["encoder"])
    batches = encode_photos(encoder, [workspace.root / photo for photo in photos])
    FeatureStore(workspace, encoder.key).add([_item(photo) for photo in photos], batches)
    plan.unlink(missing_ok=True)


def extract_features(workspace: Workspace, dataset_key: str, models: Iterable[str]) -> int:
    """Do all the work that is left, and count its shards."""
    return _extract(workspace, plan_shards(workspace, dataset_key, models))


def stored_features(workspace: Workspace, spec: EncoderSpec, photos: Sequence[str]) -> dict[str, StoredRows]:
    """An encoder's arrays, with a row for each of these photos of the workspace. Missing ones are computed first."""
    _extract(workspace, _plan(workspace, spec, photos))
    return FeatureStore(workspace, encoder_key(spec)).open([_item(photo) for photo in photos])


def _plan(workspace: Workspace, spec: EncoderSpec, photos: Sequence[str]) -> list[Shard]:
    encoder = ensure_encoder(workspace, spec)
    paths = {_item(photo): photo for photo in photos}
    missing = [paths[item] for item in FeatureStore(workspace, encoder.key).missing(paths)]
    if missing:
        log.info("Computing %s features of %s photos at %d px", spec.name, f"{len(missing):,}", spec.size)
    size = max(workspace.settings.features.shard_size, math.ceil(len(missing) / MOST_SHARDS))
    shards = []
    for start in range(0, len(missing), size):
        part = missing[start : start + size]
        shards.append({"encoder": encoder.key, "photos": digest_of(part)})
        write_json(_plan_file(workspace, shards[-1]), {"photos": part})
    return shards


def _extract(workspace: Workspace, shards: list[Shard]) -> int:
    for shard in track(shards, "Feature shards") if shards else ():
        extract_shard(workspace, shard)
    return len(shards)


def _plan_file(workspace: Workspace, shard: Shard) -> Path:
    return workspace.root / "plans" / f"{shard['encoder']}-{shard['photos']}.json"


def _item(photo: str) -> str:
    """A stored photo's name is the hash of its content."""
    return photo.rpartition("/")[2].partition(".")[0]
