"""The settings of the models that stand on pretrained photo and text encoders. Importing this loads no torch."""

from typing import Self

from pydantic import Field, model_validator

from training.options import EncoderSpec, Options

SIGLIP = "google/siglip2-base-patch16-224"


class TowerOptions(Options):
    photo_encoder: str = Field(default=SIGLIP, min_length=1, description="A Hugging Face model's name, or its folder.")
    text_encoder: str = Field(default=SIGLIP, min_length=1, description="The same for texts.")
    photo_size: int = Field(default=224, ge=32, le=1024, description="The photos' side in pixels.")
    pairs: int | None = Field(default=None, ge=0, description="The most training photos to encode; 0 for none.")

    @property
    def aligned(self) -> bool:
        """Whether photos and texts share a space before any training."""
        return self.photo_encoder == self.text_encoder

    @model_validator(mode="after")
    def _require_something_to_go_by(self) -> Self:
        if self.pairs is not None and self.pairs < 2 and not self.aligned:
            raise ValueError("two different encoders must be trained to agree, so raise `pairs` or remove it")
        return self

    def encoders(self, backbone: EncoderSpec) -> tuple[EncoderSpec, ...]:
        return (EncoderSpec(kind="photo-tower", name=self.photo_encoder, size=self.photo_size),)

    def most_pairs(self) -> int | None:
        return self.pairs
