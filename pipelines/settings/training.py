"""Settings of features, models and evaluation."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, create_model, field_validator

from pipelines.settings.base import Section
from training.options import Framing
from training.registry import MODELS

_MODEL_SECTIONS: dict[str, Any] = {name: (type(entry.defaults), entry.defaults) for name, entry in MODELS.items()}
ModelSettings = create_model("ModelSettings", __base__=Section, **_MODEL_SECTIONS)


def _require_known(names: tuple[str, ...]) -> tuple[str, ...]:
    if unknown := [name for name in names if name not in MODELS]:
        raise ValueError(describe_unknown(unknown[0]))
    return names


ModelNames = Annotated[tuple[str, ...], AfterValidator(_require_known)]


class FeatureSettings(Section):
    backbone: str = Field(default="resnet18.a1_in1k", description="A timm model, `vgg16` or `alexnet`.")
    weights: str | None = Field(
        default=None, description="A weights file to use in place of the published ones; relative to the workspace."
    )
    finetuned: str | None = Field(
        default=None,
        pattern=r"^(recipes|food-101|[0-9a-f]{16})$",
        description="Use what `dishlens finetune` made of the backbone: `recipes`, `food-101`, or one version's key.",
    )
    size: int | None = Field(
        default=None, ge=64, le=1024, description="Photos' side in pixels. Else 224 with `cpu`, or 448."
    )
    framing: Framing = Field(
        default="centre",
        description="What the backbone sees: a photo's `centre` square, or the `whole`, stretched to one.",
    )
    shard_size: int = Field(default=512, ge=1, description="Photos per unit of work. A kill loses at most one unit.")


class TrainSettings(Section):
    default_models: ModelNames = Field(
        default=(
            "cca",
            "san",
            "san-cosine",
            "dual",
            "common-3",
            "common-bigram",
            "common-trigram",
            "nearest",
            "nic",
            "titler",
        ),
        min_length=1,
        description="The models that `run` and the `retrain` DAG train. Unless you set this, they go on without `dual` "
        "and `titler` where the encoder cannot be had.",
    )
    warm_start: bool = Field(
        default=False, description="Start each network from its last version, not from random weights."
    )
    models: Section = Field(default_factory=ModelSettings, description="A table of settings for each model.")

    @field_validator("models", mode="before")
    @classmethod
    def _type_each_model(cls, tables: Any) -> Section:
        return ModelSettings.model_validate(tables)

    def overrides(self, name: str) -> dict[str, Any]:
        """What the user set for a model."""
        return self.models.model_dump(exclude_unset=True).get(name, {})


class TuneSettings(Section):
    draws: int = Field(default=20, ge=1, le=1000, description="Random draws of a model's settings.")
    models: ModelNames = Field(
        default=(), description="The models that `run` and the `retrain` DAG tune on each new dataset."
    )
    use_winners: bool = Field(default=True, description="Whether a model has the settings that won its last search.")


class EvaluateSettings(Section):
    gallery: int = Field(
        default=5000, ge=1, description="The most test recipes that are ranked, and photos that get a title."
    )
    queries: int = Field(default=1000, ge=1, description="The most test photos that they are ranked for.")
    relevance: str | None = Field(
        default=None, description="A table of `id` and `dish` for the best-match table; relative to the workspace."
    )


MODEL_NAMES = tuple(MODELS)


def describe_unknown(name: str) -> str:
    return f"there is no model `{name}`; choose from {', '.join(sorted(MODELS))}"
