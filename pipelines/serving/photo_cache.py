"""The latest photos' features, in memory, so that a second question about a photo does not encode it again."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pipelines.features.encoding import encode_photos
from pipelines.store.kinds import EncoderWeights
from pipelines.store.photos import PhotoFile, photo_bytes

PHOTOS_AT_ONCE = 64

Features = dict[str, np.ndarray]


def features_of(encoder: EncoderWeights, photos: Sequence[PhotoFile], device: str) -> Features:
    """The encoder's named arrays, with a row for each photo."""
    latest = _latest(encoder, device)
    keys = [hashlib.sha256(each if isinstance(each, bytes) else photo_bytes(each)).digest() for each in photos]
    if new := {key: photo for key, photo in zip(keys, photos, strict=True) if key not in latest}:
        batches = encode_photos(encoder, list(new.values()), device)
        rows = (dict(zip(batch, row, strict=True)) for batch in batches for row in zip(*batch.values(), strict=True))
        latest.update(zip(new, rows, strict=True))
    for key in keys:
        latest.move_to_end(key)
    found = [latest[key] for key in keys]
    while len(latest) > PHOTOS_AT_ONCE:
        latest.popitem(last=False)
    return {name: np.stack([row[name] for row in found]) for name in found[0]}


@lru_cache(maxsize=3)
def _latest(encoder: EncoderWeights, device: str) -> OrderedDict[bytes, Features]:
    return OrderedDict()
