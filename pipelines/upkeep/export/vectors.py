"""The photo vectors that an export can carry."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.features.audit.vectors import MODEL, audit_encoders
from pipelines.features.backbones import backbone_of
from pipelines.features.stage import missing_photos, stored_features
from pipelines.features.store import StoredRows
from pipelines.models import catalog
from pipelines.store.kinds import TrainedModel
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PhotoVectors:
    encoder: str
    rows: StoredRows


def photo_vectors(workspace: Workspace, photos: Sequence[str]) -> PhotoVectors:
    """Those that are missing are computed, and stay in the workspace."""
    spec = _encoder(workspace)
    if missing_photos(workspace, spec, photos):
        log.info("Some vectors must be computed first. You can stop that, and it will go on from there.")
    arrays = stored_features(workspace, spec, photos)
    name = spec.name if spec.weights is None else f"{spec.name} (weights {spec.weights[:16]})"
    return PhotoVectors(name, arrays["embedding"] if "embedding" in arrays else arrays["pooled"])


def _encoder(workspace: Workspace) -> EncoderSpec:
    """The one that `search` uses. Before any training, the best that `run` would use."""
    if (model := TrainedModel.current(workspace, "retrieval")) and model.summary["encoders"]:
        return EncoderSpec.model_validate(model.summary["encoders"][0])
    return audit_encoders(workspace).photo_spec if MODEL in catalog.chosen_models(workspace) else backbone_of(workspace)
