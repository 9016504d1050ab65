"""A trained model with its encoders. Nothing here writes to the workspace, which may be read-only."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from pipelines.errors import UsageError
from pipelines.features.encoding import encoder_key, ensure_encoder
from pipelines.features.texts import encode_texts
from pipelines.models.files import encoders_of, load_model
from pipelines.models.food_prompts import load_prompts, reads_prompts
from pipelines.models.lookup import choose_model
from pipelines.serving.photo_cache import PHOTOS_AT_ONCE, features_of
from pipelines.store.kinds import EncoderWeights, TrainedModel
from pipelines.store.photos import PhotoFile, read_photo
from pipelines.store.workspace import Workspace
from training.food_check import FoodCheck
from training.registry import Task

if TYPE_CHECKING:
    from training.data import Photos
    from training.model import Model


def require_photos(paths: Sequence[PhotoFile]) -> None:
    """Fail on an unusable photo before any model is loaded or any result is given."""
    for path in paths:
        read_photo(path, at_least=32)


def in_batches(paths: Sequence[PhotoFile]) -> Iterator[Sequence[PhotoFile]]:
    return (paths[start : start + PHOTOS_AT_ONCE] for start in range(0, len(paths), PHOTOS_AT_ONCE))


class Predictor:
    """`name` may be `MODEL:variant`."""

    def __init__(self, workspace: Workspace, task: Task, name: str | None) -> None:
        self.workspace = workspace
        model_name, _, self.variant = (name or "").strip().lower().partition(":")
        self.artifact = choose_model(workspace, task, model_name or None)

    @property
    def name(self) -> str:
        return f"{self.artifact.summary['name']}:{self.variant}".removesuffix(":")

    @property
    def version(self) -> str:
        return self.artifact.key

    @property
    def device(self) -> str:
        return self.workspace.settings.active_device

    @cached_property
    def model(self) -> "Model":
        model = load_model(self.artifact, self.device)
        if self.variant and self.variant not in model.variants():
            name = self.artifact.summary["name"]
            raise UsageError(f"{name} has no variant `{self.variant}`. Use `--model {name}`.")
        return model.variants()[self.variant] if self.variant else model

    def encode(self, paths: Sequence[PhotoFile]) -> "Photos":
        from training.data import Photos

        arrays = {}
        for spec in encoders_of(self.artifact):
            arrays.update(features_of(ensure_encoder(self.workspace, spec), paths, self.device))
        return Photos(np.arange(len(paths)), arrays, partial(encode_texts, self.workspace))

    def shows_food(self, paths: Sequence[PhotoFile]) -> list[bool | None]:
        """Whether each photo shows food or drink; None if the workspace has no image-text model to tell by."""
        if self._food_check is None:
            return [None] * len(paths)
        encoder, check = self._food_check
        return [
            each for some in in_batches(paths) for each in check(features_of(encoder, some, self.device)["embedding"])
        ]

    @cached_property
    def _food_check(self) -> tuple[EncoderWeights, FoodCheck] | None:
        """By this model's encoder if it can tell, as its features are at hand; else by the latest model's that can."""
        for model in filter(reads_prompts, [self.artifact, *reversed(TrainedModel.history(self.workspace))]):
            encoder = EncoderWeights.find(self.workspace, encoder_key(*encoders_of(model)))
            if encoder and (prompts := load_prompts(self.workspace, model)):
                return encoder, prompts
        return None
