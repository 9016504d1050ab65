"""Each model's settings, with the `cpu` preset as defaults. Importing this loads no torch."""

import platform
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

Framing = Literal["centre", "whole"]
Preset = Literal["cpu", "quality", "gpu", "paper"]

PAPER_SIZED: tuple[Preset, ...] = ("gpu", "paper")  # The presets that give the papers' models their published sizes
SIZES = ("dimensions", "attention_size", "layers", "hidden_size")


class Shortcuts(BaseModel):
    """How SigLIP trades a little precision for speed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    int8: bool = False
    merge_tokens: bool = False

    def uses_int8(self, device: str) -> bool:
        return self.int8 and device == "cpu" and platform.machine().lower() in ("x86_64", "amd64")


class TextEncoderSpec(Shortcuts):
    """All that decides a text's vector, but for the device."""

    name: str


class EncoderSpec(Shortcuts):
    """All that decides a photo's features, but for the device. `kind` is a key of `registry.ENCODERS`."""

    kind: str = "backbone"
    name: str
    size: int
    weights: str | None = Field(
        default=None, description="The hash of a local weights file, else the published weights."
    )
    framing: Framing = "whole"
    crop: bool = Field(default=False, description="Whether photos are cropped to the food first.")


class Options(BaseModel):
    """The settings of a model that has none."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    PAPER: ClassVar[dict[str, Any]] = {}
    ADDED: ClassVar[frozenset[str]] = frozenset()  # Settings that are newer than some stored models

    def stored(self) -> dict[str, Any]:
        """The values in a model's key. An added setting is left out at its default, so that old models keep theirs."""
        unchanged = {key for key in self.ADDED if getattr(self, key) == type(self).model_fields[key].default}
        return self.model_dump(exclude=unchanged)

    def preset_values(self, preset: Preset, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """`paper` is all that was published; `gpu` is its sizes, as its optimiser can collapse on small data."""
        published = self.PAPER if preset in PAPER_SIZED else {}
        return {key: value for key, value in published.items() if preset == "paper" or key in SIZES}

    def encoders(self, backbone: EncoderSpec) -> tuple[EncoderSpec, ...]:
        """The photo encoders that the model reads, given the user's backbone. Their outputs' names must differ."""
        return (backbone,)

    def most_pairs(self) -> int | None:
        """How many training photos the model needs, if not all."""
        return None


class BlindOptions(Options):
    """For baselines that never look at the photo."""

    def encoders(self, backbone: EncoderSpec) -> tuple[EncoderSpec, ...]:
        return ()


class LoopOptions(Options):
    """The settings of the shared training loop."""

    optimizer: Literal["adamw", "rmsprop", "sgd"] = Field(default="adamw", description="`sgd` has momentum 0.9.")
    learning_rate: float = Field(default=2e-3, gt=0, description="The first learning rate; it falls along a cosine.")
    weight_decay: float = Field(default=0.05, ge=0)
    batch_size: int = Field(default=64, ge=2)
    epochs: int = Field(default=10, ge=1, description="The most passes over the training split.")
    patience: int = Field(default=3, ge=1, description="Stop after this many epochs without a better validation score.")
    dropout: float = Field(default=0.4, ge=0, lt=1)


class VectorOptions(Options):
    """For models that read the ingredient vector."""

    PAPER = {"share_words": False}

    share_words: bool = Field(default=True, description="Whether ingredients share weights through their names' words.")


class PlsOptions(VectorOptions):
    dimensions: int = Field(default=128, ge=1)


class CcaOptions(PlsOptions):
    photo_ridge: float = Field(
        default=0.5, gt=0, description="Added to the photos' variances, as a share of their mean."
    )
    recipe_ridge: float = Field(default=1.0, gt=0, description="The same for the ingredient vectors.")


class EmbeddingOptions(LoopOptions, VectorOptions):
    """For networks that map photos and ingredient vectors into one space."""

    PAPER = {"dimensions": 500, "share_words": False, "ingredient_noise": 0.0}

    dimensions: int = Field(default=256, ge=1, description="d: the size of the space that photos and recipes share.")
    ingredient_noise: float = Field(
        default=0.04, ge=0, description="The standard deviation of the noise on ingredient vectors in training."
    )


class RankingOptions(EmbeddingOptions):
    """For models that are trained to score the true recipe a margin above wrong ones."""

    margin: float = Field(default=0.2, gt=0)
    negatives: int = Field(default=16, ge=1, description="Wrong recipes per photo, taken from its batch.")


class CroppedDeviseOptions(RankingOptions):
    def encoders(self, backbone: EncoderSpec) -> tuple[EncoderSpec, ...]:
        return (backbone.model_copy(update={"crop": True}),)


class AttentionOptions(EmbeddingOptions):
    attention_size: int = Field(default=64, ge=1, description="k: the hidden size of an attention layer.")
    layers: int = Field(default=2, ge=1, description="The number of attention layers.")
    region_dropout: float = Field(default=0.4, ge=0, lt=1, description="The share of regions that a step leaves out.")


class SanOptions(AttentionOptions, RankingOptions):
    PAPER = {
        **EmbeddingOptions.PAPER,
        "attention_size": 1024,
        "layers": 2,
        "margin": 0.2,
        "negatives": 1,
        "region_dropout": 0.0,
        "optimizer": "sgd",
        "learning_rate": 1.0,
        "weight_decay": 0.0,
        "batch_size": 50,
        "epochs": 10,
        "patience": 10,
    }


class SanCosineOptions(AttentionOptions):
    PAPER = {"dimensions": 500, "attention_size": 1024}

    temperature: float = Field(default=0.12, gt=0, description="Divides the cosines before the softmax over a batch.")
    title_weight: float = Field(default=0.5, ge=0, description="The weight of matching each side with the title too.")
    cca_weight: float = Field(default=30.0, ge=0, description="The weight of staying close to CCA's scores.")


class DecoderOptions(LoopOptions):
    PAPER = {
        "hidden_size": 256,
        "min_count": 5,
        "beam_width": 20,
        "length_penalty": 0.0,
        "samples": 0,
        "learning_rate": 2e-3,
        "optimizer": "rmsprop",
        "weight_decay": 0.0,
    }

    hidden_size: int = Field(default=256, ge=1)
    min_count: int = Field(default=5, ge=1, description="Words that are seen fewer times are never written.")
    beam_width: int = Field(default=20, ge=1)
    samples: int = Field(default=192, ge=0, description="Sampled titles that compete with the beam's; 0 for none.")
    length_penalty: float = Field(
        default=1.0, ge=0, description="A title's log-probability is divided by its length to this power."
    )
