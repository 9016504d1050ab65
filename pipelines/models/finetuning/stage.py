"""Fine-tune the backbone, on the dataset's training split or on a Food-101 folder."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from pipelines.features.backbones import untuned_backbone
from pipelines.features.encoding import ensure_encoder
from pipelines.models.checkpoints import CheckpointFile
from pipelines.models.finetuning.labelled_photos import Material, food101_material, recipe_material
from pipelines.progress import track
from pipelines.settings.studies import FinetuneSettings
from pipelines.store.artifacts import Spec
from pipelines.store.files import write_json
from pipelines.store.kinds import BackboneVersion, DatasetVersion
from pipelines.store.workspace import Workspace
from training.encoders.finetuning.schedule import Schedule
from training.encoders.finetuning.tuner import FineTuner
from training.model import Run
from training.options import EncoderSpec

CLASSIFIER_SIZE = 224  # Both papers classify at this size. Only SAN's grid is taken from larger photos.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    """All that decides a fine-tuning run."""

    material: Material
    backbone: EncoderSpec
    schedule: Schedule
    pretrained: bool = True

    def from_scratch(self) -> Self:
        """The same run from random weights, of which none is worth freezing."""
        return replace(self, pretrained=False, schedule=replace(self.schedule, frozen=0.0))

    def spec(self, step: int) -> Spec[BackboneVersion]:
        backbone = self.backbone.model_dump(exclude_defaults=True)
        inputs = {**self.material.inputs, "backbone": backbone, "pretrained": self.pretrained, "step": step}
        return Spec(BackboneVersion, 1, inputs, asdict(self.schedule), self.schedule.seed)


def finetune(workspace: Workspace, food101: Path | None = None) -> BackboneVersion:
    """The fine-tuned backbone, which `features.finetuned` can name from now on. Food-101 leaves snapshots too."""
    if food101:
        *_, backbone = take_snapshots(workspace, food101_tuning(workspace, food101))
    else:
        tuning = _tuning(workspace, recipe_material(workspace, DatasetVersion.require(workspace), _settings(workspace)))
        (backbone,) = run_tuning(workspace, tuning, [tuning.schedule.steps])
    backbone.make_current(workspace, f"backbone-{backbone.summary['name']}")
    return backbone


def food101_tuning(workspace: Workspace, folder: Path) -> Tuning:
    return _tuning(workspace, food101_material(folder, _settings(workspace)))


def take_snapshots(workspace: Workspace, tuning: Tuning) -> list[BackboneVersion]:
    count = workspace.settings.studies.at(workspace.settings.active_preset).snapshots
    return run_tuning(workspace, tuning, tuning.schedule.snapshots(count))


def run_tuning(workspace: Workspace, tuning: Tuning, stops: Sequence[int]) -> list[BackboneVersion]:
    """The backbone after each of these rising numbers of steps. A killed run goes on from its checkpoint."""
    final = tuning.spec(tuning.schedule.steps)
    checkpoint = CheckpointFile(workspace, final)
    tuner = cache(lambda: _open_tuner(workspace, tuning, checkpoint))

    def write(step: int, folder: Path) -> dict[str, Any]:
        tuner().advance(step)
        return _export(tuner(), tuning.material, folder)

    with workspace.lock(f"finetune-{final.key}"):
        return [checkpoint.publish(partial(write, step), tuning.spec(step)) for step in stops]


def at_classifier_size(backbone: EncoderSpec) -> EncoderSpec:
    return backbone.model_copy(update={"size": min(backbone.size, CLASSIFIER_SIZE)})


def _settings(workspace: Workspace) -> FinetuneSettings:
    return workspace.settings.finetune.at(workspace.settings.active_preset)


def _tuning(workspace: Workspace, material: Material) -> Tuning:
    steering = _settings(workspace).model_dump(include={"epochs", "batch_size", "learning_rate", "frozen", "size"})
    schedule = Schedule(photos=len(material.train), seed=workspace.settings.seed, **steering)
    return Tuning(material, at_classifier_size(untuned_backbone(workspace)), schedule)


def _open_tuner(workspace: Workspace, tuning: Tuning, checkpoint: CheckpointFile) -> FineTuner:
    material = tuning.material
    start = ensure_encoder(workspace, tuning.backbone).path if tuning.pretrained else None
    name = f"{tuning.backbone.name} {'on' if start else 'from scratch on'} {material.name}"
    log.info("Training %s: %s photos, %d steps", name, f"{len(material.train):,}", tuning.schedule.steps)
    run = Run(name, tuning.schedule.seed, checkpoint, track, device=workspace.settings.active_device)
    return FineTuner(tuning.backbone, start, material.train, material.held_out, tuning.schedule, run)


def _export(tuner: FineTuner, material: Material, folder: Path) -> dict[str, Any]:
    tuner.export(folder)
    outputs = {"categories": material.train.category_names, "ingredients": material.train.ingredient_names}
    write_json(folder / "labels.json", outputs)
    return {
        "name": material.name,
        "photos": {"train": len(material.train), "held_out": len(material.held_out)},
        **material.facts,
        "scores": tuner.scores(),
        "curve": tuner.curve,
    }
