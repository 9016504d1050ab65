"""Settings of the ingredient vocabulary."""

from pydantic import Field

from pipelines.settings.base import Section


class VocabularySettings(Section):
    max_size: int = Field(default=6000, ge=1, description="The most entries that get a bit in the vector.")
