"""Texts' vectors. They are kept in the feature store, so each text is encoded once, whichever recipes hold it."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pipelines.errors import training_errors
from pipelines.features.local_weights import pinned_folder
from pipelines.features.store import FeatureStore
from pipelines.progress import track
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import EncoderWeights
from pipelines.store.workspace import Workspace

if TYPE_CHECKING:
    from training.encoders.towers import TextTower

ARRAY = "embedding"
TOWER = "text-tower"

log = logging.getLogger(__name__)


def embed_texts(workspace: Workspace, encoder: str, texts: Sequence[str]) -> np.ndarray:
    """A row for each text, of which there is at least one. The encoder is loaded only if some text is new."""
    spec = _tower_spec(encoder)
    store = FeatureStore(workspace, spec.key)
    items = list(map(text_item, texts))
    if missing := store.missing(items):
        log.info("Encoding %s new texts with %s", f"{len(missing):,}", encoder)
        tower = _open(_ensure_tower(workspace, spec), workspace.settings.active_device)
        text_of, size = dict(zip(items, texts, strict=True)), workspace.settings.features.shard_size
        for start in track(range(0, len(missing), size), "Text shards"):
            shard = missing[start : start + size]
            store.add(shard, _batches(tower, [text_of[item] for item in shard]))
    return store.open(items)[ARRAY][np.arange(len(items))]


def encode_texts(workspace: Workspace, encoder: str, texts: Sequence[str]) -> np.ndarray:
    """The same rows for a query, which must neither download nor store anything."""
    tower = _open(EncoderWeights.get(workspace, _tower_spec(encoder).key).path, workspace.settings.active_device)
    return np.concatenate([batch[ARRAY] for batch in _batches(tower, list(texts))])


def text_weights(workspace: Workspace, encoder: str) -> EncoderWeights:
    return EncoderWeights.get(workspace, _tower_spec(encoder).key)


def has_text_encoder(workspace: Workspace, encoder: str) -> bool:
    return EncoderWeights.find(workspace, _tower_spec(encoder).key) is not None


def _tower_spec(encoder: str) -> Spec[EncoderWeights]:
    return Spec(EncoderWeights, 1, {}, {"kind": TOWER, "name": encoder})


def text_item(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _ensure_tower(workspace: Workspace, spec: Spec) -> Path:
    from training.encoders.towers import TextTower

    def write(folder: Path) -> dict[str, Any]:
        name = spec.settings["name"]
        with training_errors():
            TextTower.fetch(str(pinned_folder(workspace, name) or name), folder)
        return {"name": name}

    return artifacts.ensure(workspace, spec, write).path


@lru_cache(maxsize=1)
def _open(folder: Path, device: str) -> "TextTower":
    from training.encoders.towers import TextTower

    return TextTower(folder, device)


def _batches(tower: "TextTower", texts: list[str]) -> Iterator[dict[str, np.ndarray]]:
    for start in range(0, len(texts), tower.batch_size):
        yield {ARRAY: tower.encode(texts[start : start + tower.batch_size])}
