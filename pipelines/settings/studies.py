"""Settings of fine-tuning and of the studies. The defaults are the `cpu` preset."""

from typing import Any, ClassVar, Self

from pydantic import Field, field_validator

from pipelines.settings.base import Section
from training.options import PAPER_SIZED, Preset


class ScaledSection(Section):
    PAPER: ClassVar[dict[str, Any]]

    def at(self, preset: Preset) -> Self:
        """These settings, with the published sizes for what the user left unset, if the preset has them."""
        published = self.PAPER if preset in PAPER_SIZED else {}
        return self.model_copy(update={key: published[key] for key in published.keys() - self.model_fields_set})


class FinetuneSettings(ScaledSection):
    PAPER: ClassVar = {"epochs": 30, "learning_rate": 1e-4, "frozen": 0.0, "size": 224, "food101_photos": 75_750}

    epochs: int = Field(default=4, ge=1, description="Passes over the training photos.")
    batch_size: int = Field(default=32, ge=2, description="Photos per step.")
    learning_rate: float = Field(
        default=1e-3, gt=0, description="AdamW's highest rate; it warms up, then falls along a cosine."
    )
    frozen: float = Field(
        default=0.75, ge=0, le=1, description="The share of layers, from the first on, that stay as they are."
    )
    size: int = Field(
        default=160, ge=64, le=224, description="The side of the random crops that it learns from, in pixels."
    )
    categories: int = Field(
        default=172, ge=2, description="The category head learns this many of the dataset's commonest."
    )
    ingredients: int = Field(default=353, ge=1, description="The ingredient head learns this many of the commonest.")
    food101_photos: int = Field(
        default=1500,
        ge=2,
        description="The most Food-101 training photos, evenly by class, and a third as many test photos.",
    )


class StudySettings(ScaledSection):
    PAPER: ClassVar = {"snapshots": 8, "train_photos": 54_000, "test_photos": 6000, "backbones": ("alexnet", "vgg16")}

    seeds: int = Field(default=5, ge=2, description="The captioners in each group that a study compares.")
    snapshots: int = Field(
        default=4, ge=2, description="Snapshots of the Food-101 fine-tuning, with its start and its end."
    )
    train_photos: int = Field(default=2000, ge=5, description="The most photos that a study's captioners learn from.")
    test_photos: int = Field(
        default=500, ge=1, description="The most test photos that they write for, and validation photos."
    )
    backbones: tuple[str, str] = Field(
        default=("resnet18.a1_in1k", "resnet50.a1_in1k"), description="The two backbones that `backbones` compares."
    )

    @field_validator("backbones")
    @classmethod
    def _require_two(cls, names: tuple[str, str]) -> tuple[str, str]:
        if names[0] == names[1]:
            raise ValueError("name two different backbones")
        return names
