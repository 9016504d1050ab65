"""Compute the features of a dataset's photos, in shards that any worker can take."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

from pipelines.features.encoding import encode_photos, encoder_key, ensure_encoder
from pipelines.features.store import FeatureStore, StoredRows
from pipelines.progress import track
from pipelines.store.files import digest_of, read_json, write_json
from pipelines.store.kinds import EncoderWeights
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec

MOST_SHARDS = 256  # For each encoder. Airflow maps a task over at most 1,024 values.

Shard = dict[str, str]

log = logging.getLogger(__name__)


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
    encoder = EncoderWeights.get(workspace, shard["encoder"])
    batches = encode_photos(encoder, [workspace.root / photo for photo in photos], workspace.settings.active_device)
    FeatureStore(workspace, encoder.key).add([_item(photo) for photo in photos], batches)
    plan.unlink(missing_ok=True)


def stored_features(workspace: Workspace, spec: EncoderSpec, photos: Sequence[str]) -> dict[str, StoredRows]:
    """An encoder's arrays, with a row for each of these photos of the workspace. Missing ones are computed first."""
    extract_shards(workspace, plan_photos(workspace, spec, photos))
    return FeatureStore(workspace, encoder_key(spec)).open([_item(photo) for photo in photos])


def missing_photos(workspace: Workspace, spec: EncoderSpec, photos: Sequence[str]) -> list[str]:
    paths = {_item(photo): photo for photo in photos}
    return [paths[item] for item in FeatureStore(workspace, encoder_key(spec)).missing(paths)]


def plan_photos(workspace: Workspace, spec: EncoderSpec, photos: Sequence[str]) -> list[Shard]:
    encoder = ensure_encoder(workspace, spec)
    store, missing = FeatureStore(workspace, encoder.key), missing_photos(workspace, spec, photos)
    if missing:
        log.info("Computing %s features of %s photos at %d px", spec.name, f"{len(missing):,}", spec.size)
    size = max(workspace.settings.features.shard_size, math.ceil(len(missing) / MOST_SHARDS))
    shards = []
    for start in range(0, len(missing), size):
        part = missing[start : start + size]
        shards.append({"name": spec.name, "encoder": encoder.key, "photos": digest_of([store.computed_on, part])})
        write_json(_plan_file(workspace, shards[-1]), {"photos": part})
    return shards


def extract_shards(workspace: Workspace, shards: list[Shard]) -> int:
    for shard in track(shards, "Feature shards") if shards else ():
        extract_shard(workspace, shard)
    return len(shards)


def _plan_file(workspace: Workspace, shard: Shard) -> Path:
    return workspace.root / "plans" / f"{shard['encoder']}-{shard['photos']}.json"


def _item(photo: str) -> str:
    """A stored photo's name is the hash of its content."""
    return photo.rpartition("/")[2].partition(".")[0]
