"""The backbone that the settings describe, and where an encoder's weights come from."""

from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.features import local_weights, tuned_backbones
from pipelines.store.workspace import Workspace
from training.options import PAPER_SIZED, EncoderSpec


def backbone_of(workspace: Workspace) -> EncoderSpec:
    start, finetuned = untuned_backbone(workspace), workspace.settings.features.finetuned
    return framed(workspace, tuned_backbones.named_spec(workspace, finetuned, start) if finetuned else start)


def framed(workspace: Workspace, backbone: EncoderSpec) -> EncoderSpec:
    return backbone.model_copy(update={"framing": workspace.settings.features.framing})


def untuned_backbone(workspace: Workspace) -> EncoderSpec:
    settings, weights = workspace.settings.features, weights_file(workspace)
    return EncoderSpec(
        name=settings.backbone,
        size=settings.size or (448 if workspace.settings.active_preset in PAPER_SIZED else 224),
        weights=local_weights.digest(weights) if weights else None,
    )


def weights_of(workspace: Workspace, spec: EncoderSpec) -> Path | None:
    """The file or folder that an encoder's weights are first taken from, unless they are the published ones."""
    if spec.weights is None:
        return local_weights.pinned_folder(workspace, spec.name)
    if spec.kind == tuned_backbones.ENCODER:
        return tuned_backbones.weights_file(workspace, spec.weights)
    path = weights_file(workspace)
    if path is None or local_weights.digest(path) != spec.weights:
        raise local_weights.lost(spec.name, "features.weights and its file")
    return path


def weights_file(workspace: Workspace) -> Path | None:
    if workspace.settings.features.weights is None:
        return None
    path = workspace.root / Path(workspace.settings.features.weights).expanduser()
    if not path.is_file():
        raise DishlensError(f"There is no weights file {path}. Correct features.weights in dishlens.toml.")
    return path
