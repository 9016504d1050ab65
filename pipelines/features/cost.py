"""What the pretrained encoders will cost before they can answer. Importing this loads no torch."""

import math
import os

from pipelines.features.encoding import encoder_key
from pipelines.features.texts import has_text_encoder
from pipelines.store.kinds import EncoderWeights
from pipelines.store.workspace import Workspace
from training.options import Shortcuts
from training.tower_options import PUBLISHED, TowerOptions

# How many times as fast each shortcut is
INT8, MERGED_PHOTOS, MERGED_TEXTS = 1.45, 1.35, 1.65


def megabytes_to_fetch(workspace: Workspace, options: TowerOptions) -> int | None:
    """0 if the workspace has both encoders, and None if one that it lacks is not a preset's."""
    lacking = set() if has_text_encoder(workspace, options.text_spec) else {options.text_encoder}
    if EncoderWeights.find(workspace, encoder_key(options.photo_spec)) is None:
        lacking.add(options.photo_encoder)
    return sum(PUBLISHED[name].megabytes for name in lacking) if lacking <= PUBLISHED.keys() else None


def cpu_minutes(options: TowerOptions, train: int, held_out: int, candidates: int) -> float | None:
    """To encode all for both models, from nothing, on one slow core. None for an encoder that is not a preset's.

    `train` and `held_out` count the recipes in the train split and in the other two.
    `titler` checks `candidates` titles against each of the latter.
    """
    photos = held_out + (train if options.pairs is None else min(train, options.pairs))
    texts = train * len({*options.texts, "title"}) + held_out * len({*options.texts, "title", "ingredients"})
    texts += held_out * candidates
    return encoding_minutes(options, photos, texts)


def encoding_minutes(options: TowerOptions, photos: int, texts: int) -> float | None:
    if not {options.photo_encoder, options.text_encoder} <= PUBLISHED.keys():
        return None
    a_photo = PUBLISHED[options.photo_encoder].photo_seconds / _speed(options.photo_spec, MERGED_PHOTOS)
    a_text = PUBLISHED[options.text_encoder].text_seconds / _speed(options.text_spec, MERGED_TEXTS)
    return (photos * a_photo + texts * a_text) / 60


def _speed(spec: Shortcuts, merged: float) -> float:
    return (INT8 if spec.uses_int8("cpu") else 1) * (merged if spec.merge_tokens else 1)


def describe_fetch(workspace: Workspace, options: TowerOptions) -> str:
    """Such as "download NAME (1.5 GB, unless it is cached)"; empty if the workspace has both encoders."""
    if (megabytes := megabytes_to_fetch(workspace, options)) == 0:
        return ""
    names = " and ".join(dict.fromkeys([options.photo_encoder, options.text_encoder]))
    return f"download {names} ({megabytes / 1000:.1f} GB, unless it is cached)" if megabytes else f"fetch {names}"


def describe_duration(workspace: Workspace, minutes: float | None) -> str:
    """The end of a sentence about work that takes so long on one slow core."""
    if workspace.settings.active_device != "cpu":
        return " on the GPU"
    cores = min(os.cpu_count() or 1, 8)  # More add little.
    return "" if minutes is None else f", which takes up to {math.ceil(minutes / cores):,} min on {cores} cores"
