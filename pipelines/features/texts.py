"""Texts' vectors. They are kept in the feature store, so each text is encoded once, whichever recipes hold it."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pipelines.errors import training_errors
from pipelines.features.encoding import ensure_weights
from pipelines.features.local_weights import pinned_folder
from pipelines.features.store import FeatureStore, StoredRows
from pipelines.progress import track
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import EncoderWeights
from pipelines.store.workspace import Workspace
from training.options import TextEncoderSpec

if TYPE_CHECKING:
    from training.encoders.towers import TextTower

ARRAY = "embedding"
TOWER = "text-tower"

log = logging.getLogger(__name__)


def embed_texts(
    workspace: Workspace, encoder: TextEncoderSpec, texts: Sequence[str], any_device: bool = False
) -> np.ndarray:
    """A row for each text, of which there is at least one. The encoder is loaded only if some text is new."""
    return stored_texts(workspace, encoder, texts, any_device)[np.arange(len(texts))]


def stored_texts(
    workspace: Workspace, encoder: TextEncoderSpec, texts: Sequence[str], any_device: bool = False
) -> StoredRows:
    """The same rows, left on disk."""
    store = FeatureStore(workspace, text_encoder_key(encoder), any_device)
    items = list(map(text_item, texts))
    if missing := store.missing(items):
        log.info("Encoding %s new texts with %s", f"{len(missing):,}", encoder.name)
        tower = _open(encoder, ensure_text_encoder(workspace, encoder).path, workspace.settings.active_device)
        text_of, size = dict(zip(items, texts, strict=True)), workspace.settings.features.shard_size
        for start in track(range(0, len(missing), size), "Text shards"):
            shard = missing[start : start + size]
            store.add(shard, _batches(tower, [text_of[item] for item in shard]))
    return store.open(items)[ARRAY]


def missing_texts(workspace: Workspace, encoder: TextEncoderSpec, texts: Sequence[str]) -> list[str]:
    """The items of those that have no vector yet."""
    return FeatureStore(workspace, text_encoder_key(encoder)).missing(map(text_item, texts))


def encode_texts(workspace: Workspace, encoder: TextEncoderSpec, texts: Sequence[str]) -> np.ndarray:
    """The same rows for a query, which must neither download nor store anything."""
    tower = _open(encoder, text_weights(workspace, encoder).path, workspace.settings.active_device)
    return np.concatenate([batch[ARRAY] for batch in _batches(tower, list(texts))])


def text_weights(workspace: Workspace, encoder: TextEncoderSpec) -> EncoderWeights:
    return EncoderWeights.get(workspace, text_encoder_key(encoder))


def has_text_encoder(workspace: Workspace, encoder: TextEncoderSpec) -> bool:
    return EncoderWeights.find(workspace, text_encoder_key(encoder)) is not None


def text_item(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def text_encoder_key(encoder: TextEncoderSpec) -> str:
    return _artifact_spec(encoder).key


def _artifact_spec(encoder: TextEncoderSpec) -> Spec[EncoderWeights]:
    return Spec(EncoderWeights, 1, {}, {"kind": TOWER, **encoder.model_dump(exclude_defaults=True)})


def ensure_text_encoder(workspace: Workspace, encoder: TextEncoderSpec) -> EncoderWeights:
    def fetch(folder: Path) -> None:
        from training.encoders.towers import TextTower

        TextTower.fetch(str(pinned_folder(workspace, encoder.name) or encoder.name), folder)

    return ensure_weights(workspace, _artifact_spec(encoder), fetch)


@lru_cache(maxsize=1)
def _open(encoder: TextEncoderSpec, folder: Path, device: str) -> "TextTower":
    from training.encoders.towers import TextTower

    with training_errors():
        return TextTower(encoder, folder, device)


def _batches(tower: "TextTower", texts: list[str]) -> Iterator[dict[str, np.ndarray]]:
    for start in range(0, len(texts), tower.batch_size):
        with training_errors():
            vectors = tower.encode(texts[start : start + tower.batch_size])
        yield {ARRAY: vectors}
