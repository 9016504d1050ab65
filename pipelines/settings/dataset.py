"""Settings of the vocabulary, the dataset and its gate."""

from typing import Self

from pydantic import Field, model_validator

from pipelines.settings.base import Section


class VocabularySettings(Section):
    max_size: int = Field(default=6000, ge=1, description="The most entries that get a bit in the vector.")
    join_languages: bool = Field(
        default=False,
        exclude_if=lambda joined: not joined,  # So that it is no part of a key until it is set.
        description="Whether a Chinese entry joins its English one, and so shares its bit.",
    )


class DatasetSettings(Section):
    val_share: float = Field(default=0.1, ge=0, lt=1, description="The share of new recipes that go to `val`.")
    test_share: float = Field(default=0.1, ge=0, lt=1, description="The share of new recipes that go to `test`.")
    keep: str = Field(default="", description="A condition in SQL. Rows that do not fit it are rejected as `filtered`.")

    @model_validator(mode="after")
    def _leave_some_for_training(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must add up to less than 1")
        return self


class GateSettings(Section):
    max_reject_share: float = Field(default=0.5, ge=0, le=1, description="The largest share of rows lost to faults.")
    max_row_loss: float = Field(
        default=0.3, ge=0, le=1, description="The largest share of its rows that a source may lose."
    )
    max_churn: float = Field(
        default=0.25,
        ge=0,
        le=1,
        description="The largest share of ingredient uses whose entries may leave the vocabulary.",
    )
    max_coverage_loss: float = Field(
        default=0.15, ge=0, le=1, description="How far the share of a source's ingredients that have a bit may fall."
    )
    max_drift: float = Field(
        default=0.3,
        ge=0,
        le=1,
        description="How far a source's ingredients may change in number or in mix, beyond chance.",
    )
