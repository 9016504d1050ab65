"""Every model and photo encoder, by name. Classes are named as text, so that importing this loads no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from training import options as o
from training.tower_options import TitlerOptions, TowerOptions

if TYPE_CHECKING:
    from training.encoders.base import Encoder
    from training.model import Model

Task = Literal["retrieval", "captions"]

TASKS: tuple[Task, ...] = ("retrieval", "captions")
FOLDERS = {"retrieval": "retrieval", "captions": "captioning"}


@dataclass(frozen=True)
class ModelEntry:
    """A model: its class in its task's folder, and its defaults. Raise `revision` when its code changes it."""

    task: Task
    location: str
    defaults: o.Options
    revision: int = 1

    @property
    def attends(self) -> bool:
        return isinstance(self.defaults, o.AttentionOptions)

    @property
    def reads_vectors(self) -> bool:
        return isinstance(self.defaults, o.VectorOptions)

    @property
    def keeps_index(self) -> bool:
        """Whether a gallery's index is costly enough to store."""
        return self.task == "retrieval" and isinstance(self.defaults, TowerOptions)

    def load(self) -> "type[Model]":
        return resolve_name(f"training.{FOLDERS[self.task]}.{self.location}")

    def options(self, preset: o.Preset, overrides: Mapping[str, Any]) -> o.Options:
        values = {**self.defaults.model_dump(), **self.defaults.preset_values(preset, overrides), **overrides}
        return self.defaults.model_validate(values)


DEVISE: dict[str, Any] = {
    "batch_size": 128,
    "negatives": 127,
    "margin": 0.5,
    "patience": 5,
    "weight_decay": 4,
    "dropout": 0.15,
}

# Within a task the strongest come last. That order decides where validation data cannot.
MODELS = {
    "san": ModelEntry(
        "retrieval",
        "san:San",
        o.SanOptions(
            dimensions=128,
            attention_size=32,
            margin=0.3,
            learning_rate=8e-3,
            weight_decay=0.3,
            epochs=16,
            patience=8,
            dropout=0.2,
            region_dropout=0,
            ingredient_noise=0.03,
        ),
        revision=3,
    ),
    "pls": ModelEntry("retrieval", "linear:Pls", o.PlsOptions(), revision=2),
    "devise++": ModelEntry("retrieval", "devise:Devise", o.CroppedDeviseOptions(**DEVISE), revision=2),
    "devise": ModelEntry("retrieval", "devise:Devise", o.RankingOptions(**DEVISE), revision=2),
    "cca": ModelEntry("retrieval", "linear:Cca", o.CcaOptions(), revision=2),
    "san-cosine": ModelEntry(
        "retrieval",
        "san:SanCosine",
        o.SanCosineOptions(
            attention_size=16, learning_rate=3e-3, batch_size=128, patience=6, weight_decay=4, dropout=0.1
        ),
        revision=3,
    ),
    "dual": ModelEntry("retrieval", "dual:Dual", TowerOptions()),
    "common-3": ModelEntry("captions", "baselines:CommonWords", o.BlindOptions()),
    "common-trigram": ModelEntry("captions", "baselines:CommonTrigram", o.BlindOptions()),
    "common-bigram": ModelEntry("captions", "baselines:CommonBigram", o.BlindOptions()),
    "mrnn": ModelEntry("captions", "decoders:Mrnn", o.DecoderOptions()),
    "nic": ModelEntry(
        "captions",
        "decoders:Nic",
        o.DecoderOptions(learning_rate=0.01, weight_decay=0.3, dropout=0.3, batch_size=128),
        revision=2,
    ),
    "nearest": ModelEntry("captions", "baselines:Nearest", o.Options()),
    "titler": ModelEntry("captions", "titler:Titler", TitlerOptions()),
}

ENCODERS = {
    "backbone": "training.encoders.backbones:Backbone",
    "finetuned": "training.encoders.finetuning.encoder:TunedBackbone",
    "photo-tower": "training.encoders.towers:PhotoTower",
}


def encoder_class(spec: o.EncoderSpec) -> "type[Encoder]":
    return resolve_name(ENCODERS[spec.kind])
