"""The settings of the models that stand on pretrained photo and text encoders. Importing this loads no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from training.options import EncoderSpec, Options, Preset, TextEncoderSpec

Part = Literal["title", "ingredients", "steps"]

SIGLIP = "google/siglip2-base-patch16-224"
LARGE_SIGLIP = "google/siglip2-large-patch16-256"


@dataclass(frozen=True)
class Published:
    """A preset's encoder. A workspace knows it by its name alone, so another revision needs another entry."""

    revision: str
    megabytes: int  # To download, and as many again in the workspace
    photo_seconds: float  # On one core of a 2 GHz Xeon without VNNI, with no shortcut
    text_seconds: float


PUBLISHED = {
    SIGLIP: Published("75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2", 1540, 0.72, 0.22),
    LARGE_SIGLIP: Published("787800c8990e6f058423089178e718139608408c", 3570, 3.2, 0.78),
}


class TowerOptions(Options):
    """The defaults here are the exact model's. They hold for a stored model that lacks a value; presets change them."""

    ADDED = frozenset({"texts", "title_regression", "int8", "merge_tokens"})

    photo_encoder: str = Field(default=SIGLIP, min_length=1, description="A Hugging Face model's name, or its folder.")
    text_encoder: str = Field(default=SIGLIP, min_length=1, description="The same for texts.")
    photo_size: int = Field(default=224, ge=32, le=1024, description="The photos' side in pixels.")
    pairs: int | None = Field(default=None, ge=0, description="The most training photos to encode; 0 for none.")
    texts: tuple[Part, ...] = Field(
        default=("title", "ingredients", "steps"),
        min_length=1,
        description="The parts of a recipe that `dual` gives the text encoder. The words of all three count anyway.",
    )
    title_regression: bool = Field(
        default=False, description="Whether `dual` also learns from the training recipes' titles, without photos."
    )
    int8: bool = Field(default=False, description="Whether SigLIP multiplies in 8 bits, on an x86 processor.")
    merge_tokens: tuple[Literal["photos", "texts"], ...] = Field(
        default=(), description="Of which SigLIP merges the tokens that are most alike: `photos`, `texts`."
    )

    @property
    def aligned(self) -> bool:
        """Whether photos and texts share a space before any training."""
        return self.photo_encoder == self.text_encoder

    @property
    def photo_spec(self) -> EncoderSpec:
        name, merges = self.photo_encoder, "photos" in self.merge_tokens
        return EncoderSpec(kind="photo-tower", name=name, size=self.photo_size, int8=self.int8, merge_tokens=merges)

    @property
    def text_spec(self) -> TextEncoderSpec:
        return TextEncoderSpec(name=self.text_encoder, int8=self.int8, merge_tokens="texts" in self.merge_tokens)

    @model_validator(mode="after")
    def _require_something_to_go_by(self) -> Self:
        if self.pairs is not None and self.pairs < 2 and not self.aligned:
            raise ValueError("two different encoders must be trained to agree, so raise `pairs` or remove it")
        return self

    def encoders(self, backbone: EncoderSpec) -> tuple[EncoderSpec, ...]:
        return (self.photo_spec,)

    def most_pairs(self) -> int | None:
        return self.pairs

    def preset_values(self, preset: Preset, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """They suit the preset's own encoder, so none applies if the user names another."""
        values = PRESETS[preset]
        named = {overrides[key] for key in ("photo_encoder", "text_encoder") if key in overrides}
        return {} if named - {values.get("photo_encoder", SIGLIP)} else values


class TitlerOptions(TowerOptions):
    ADDED = TowerOptions.ADDED | {"candidates"}

    candidates: int = Field(
        default=0, ge=0, le=32, description="How many titles the encoder checks against a photo; 0 to splice phrases."
    )

    def preset_values(self, preset: Preset, overrides: Mapping[str, Any]) -> dict[str, Any]:
        values = super().preset_values(preset, overrides)
        return values and {**values, "candidates": CANDIDATES[preset]}


CANDIDATES: dict[Preset, int] = {"cpu": 3, "quality": 3, "gpu": 8}
_BASE = {"title_regression": True}
_LARGE = {**_BASE, "photo_encoder": LARGE_SIGLIP, "text_encoder": LARGE_SIGLIP, "photo_size": 256}
PRESETS: dict[Preset, dict[str, Any]] = {
    "cpu": {**_BASE, "pairs": 1750, "texts": ("title",), "int8": True, "merge_tokens": ("photos", "texts")},
    "quality": {**_LARGE, "pairs": 1750, "int8": True, "merge_tokens": ("photos",)},
    "gpu": _LARGE,
    "paper": {},
}
