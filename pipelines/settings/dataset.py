"""Settings of the dataset and its quality gate."""

from typing import Self

from pydantic import Field, model_validator

from pipelines.settings.base import Section


class DatasetSettings(Section):
    val_share: float = Field(0.1, ge=0, lt=1, description="The share of new recipes that go to `val`.")
    test_share: float = Field(0.1, ge=0, lt=1, description="The share of new recipes that go to `test`.")

    @model_validator(mode="after")
    def _leave_some_for_training(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must add up to less than 1")
        return self


class GateSettings(Section):
    max_reject_share: float = Field(0.5, ge=0, le=1, description="The largest share of rows lost to faults.")
