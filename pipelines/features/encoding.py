"""Keep an encoder's weights in the workspace, and run it over photo files."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pipelines.errors import training_errors
from pipelines.features.backbones import weights_of
from pipelines.store import artifacts
from pipelines.store.artifacts import MANIFEST, Spec
from pipelines.store.kinds import EncoderWeights
from pipelines.store.photos import PhotoFile, read_photo
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec, Shortcuts
from training.registry import encoder_class

if TYPE_CHECKING:
    from torch import Tensor

    from training.encoders.base import Encoder

BATCHES_AHEAD = 2


def encoder_key(spec: EncoderSpec) -> str:
    return _artifact_spec(spec).key


def _artifact_spec(spec: EncoderSpec) -> Spec[EncoderWeights]:
    return Spec(EncoderWeights, 1, {}, spec.model_dump(exclude_defaults=True))  # So a new field redoes no features.


def ensure_encoder(workspace: Workspace, spec: EncoderSpec) -> EncoderWeights:
    def fetch(folder: Path) -> None:
        encoder_class(spec).fetch(spec, folder, weights_of(workspace, spec))

    return ensure_weights(workspace, _artifact_spec(spec), fetch)


def ensure_weights(workspace: Workspace, spec: Spec[EncoderWeights], fetch: Callable[[Path], None]) -> EncoderWeights:
    """Fetch the weights once. From then on every shard and every query uses this copy, without the network."""

    def exact(settings: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name not in Shortcuts.model_fields}

    def write(folder: Path) -> dict[str, Any]:
        # Shortcuts are taken when weights are loaded, so an encoder that differs only in those has the same files.
        twins = [each for each in EncoderWeights.history(workspace) if exact(each.settings) == exact(spec.settings)]
        if twins:
            shutil.copytree(twins[0].path, folder, ignore=shutil.ignore_patterns(MANIFEST), dirs_exist_ok=True)
        else:
            with training_errors():
                fetch(folder)
        return {"name": spec.settings["name"]}

    return artifacts.ensure(workspace, spec, write)


@lru_cache(maxsize=3)  # The search page's ranker, title writer and attention model may each have their own.
def open_encoder(artifact: EncoderWeights, device: str) -> "Encoder":
    spec = EncoderSpec.model_validate(artifact.settings)
    with training_errors():
        return encoder_class(spec)(spec, artifact.path, device)


def encode_photos(artifact: EncoderWeights, paths: Sequence[PhotoFile], device: str) -> Iterator[dict[str, np.ndarray]]:
    """The photos' features, batch by batch. Threads decode the next photos while the network works."""
    encoder = open_encoder(artifact, device)
    size = encoder.batch_size
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool, training_errors():
        waiting: deque[list[Future[Any]]] = deque()
        for start in range(0, len(paths), size):
            waiting.append([pool.submit(_prepare, encoder, path) for path in paths[start : start + size]])
            if len(waiting) > BATCHES_AHEAD:
                yield encoder.encode([photo.result() for photo in waiting.popleft()])
        for batch in waiting:
            yield encoder.encode([photo.result() for photo in batch])


def _prepare(encoder: "Encoder", file: PhotoFile) -> "Tensor":
    return encoder.prepare(read_photo(file, at_least=encoder.spec.size))
