"""The food check of a model on an image-text encoder. Its prompts' vectors are stored with the model."""

from pathlib import Path

import numpy as np

from pipelines.features.texts import embed_texts, encode_texts, has_text_encoder
from pipelines.models.files import options_of
from pipelines.store.kinds import TrainedModel
from pipelines.store.workspace import Workspace
from training.food_check import FOOD, OTHER, FoodCheck
from training.options import Options, TextEncoderSpec
from training.registry import MODELS
from training.tower_options import TowerOptions

PROMPTS = "food-prompts.npz"


def save_prompts(workspace: Workspace, folder: Path, options: Options) -> None:
    """So that a search need not load the text encoder."""
    if encoder := _text_encoder(options):
        food, other = (embed_texts(workspace, encoder, texts) for texts in (FOOD, OTHER))
        np.savez(folder / PROMPTS, food=food, other=other)


def reads_prompts(model: TrainedModel) -> bool:
    entry = MODELS.get(model.summary["name"])
    return bool(entry and isinstance(entry.defaults, TowerOptions) and _text_encoder(options_of(model)))


def load_prompts(workspace: Workspace, model: TrainedModel) -> FoodCheck | None:
    """A model that was stored without them has them encoded now, if its text encoder is still there."""
    if (model.path / PROMPTS).is_file():
        with np.load(model.path / PROMPTS) as stored:
            return FoodCheck(**stored)
    encoder = _text_encoder(options_of(model))
    if not encoder or not has_text_encoder(workspace, encoder):
        return None
    encode = encode_texts if workspace.read_only else embed_texts
    return FoodCheck(*(encode(workspace, encoder, texts) for texts in (FOOD, OTHER)))


def _text_encoder(options: Options) -> TextEncoderSpec | None:
    return options.text_spec if isinstance(options, TowerOptions) and options.aligned else None
