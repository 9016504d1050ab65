"""What every section of dishlens.toml has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Typed settings with defaults. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
