"""The vectors that an audit reads. They are those of `dual`, so neither computes what the other has."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from pipelines.features import cost, local_weights
from pipelines.features.stage import missing_photos, stored_features
from pipelines.features.store import StoredRows
from pipelines.features.texts import ARRAY, embed_texts, ensure_text_encoder, missing_texts, stored_texts
from pipelines.store.workspace import Workspace
from training.food_check import FOOD, OTHER, FoodCheck
from training.registry import MODELS
from training.tower_options import TowerOptions

MODEL = "dual"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Vectors:
    photos: StoredRows
    titles: StoredRows
    food_check: FoodCheck


def audit_encoders(workspace: Workspace) -> TowerOptions:
    """The model's, unless it has two that share no space until it is trained; then the preset's."""
    settings = workspace.settings
    own, preset = (
        cast(TowerOptions, MODELS[MODEL].options(settings.active_preset, overrides))
        for overrides in (settings.train.overrides(MODEL), {})
    )
    return local_weights.with_pinned_encoders(workspace, own if own.aligned else preset)


def load_vectors(workspace: Workspace, encoders: TowerOptions, photos: Sequence[str], titles: Sequence[str]) -> Vectors:
    """Those that are missing are computed, after a line that says what that will cost."""
    texts = [*FOOD, *OTHER, *titles]
    _announce(workspace, encoders, len(missing_photos(workspace, encoders.photo_spec, photos)), texts)
    ensure_text_encoder(workspace, encoders.text_spec)  # If it cannot be had, say so before the long work.
    of_photos = stored_features(workspace, encoders.photo_spec, photos)[ARRAY]
    prompts = (embed_texts(workspace, encoders.text_spec, each) for each in (FOOD, OTHER))
    return Vectors(of_photos, stored_texts(workspace, encoders.text_spec, titles), FoodCheck(*prompts))


def _announce(workspace: Workspace, encoders: TowerOptions, photos: int, all_texts: Sequence[str]) -> None:
    texts = len(missing_texts(workspace, encoders.text_spec, all_texts))
    steps = [cost.describe_fetch(workspace, encoders)]
    if photos or texts:
        duration = cost.describe_duration(workspace, cost.encoding_minutes(encoders, photos, texts))
        steps.append(f"encode {photos:,} photos and {texts:,} texts{duration}")
    if any(steps):
        log.info(
            "The audit will %s. You can stop it, and it will go on from there.", ", and ".join(filter(None, steps))
        )
