"""The workspace's dishlens.toml. Importing this loads no heavy library."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from pipelines.errors import DishlensError
from pipelines.settings.base import Section
from pipelines.settings.crawl import CrawlSettings, SourceSettings
from pipelines.settings.dataset import DatasetSettings, GateSettings
from pipelines.settings.training import EvaluateSettings, FeatureSettings, TrainSettings
from pipelines.settings.vocabulary import VocabularySettings

FILE_NAME = "dishlens.toml"


class Settings(Section):
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds training and evaluation.")
    preset: Literal["auto", "cpu", "paper"] = Field(
        "auto", description="Sizes of features and models. `auto` is the papers' sizes with a GPU, else `cpu`."
    )
    sources: dict[str, SourceSettings] = Field(default_factory=dict)
    crawl: CrawlSettings = Field(default_factory=CrawlSettings)
    vocabulary: VocabularySettings = Field(default_factory=VocabularySettings)
    dataset: DatasetSettings = Field(default_factory=DatasetSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    evaluate: EvaluateSettings = Field(default_factory=EvaluateSettings)


def load_settings(workspace_root: Path) -> Settings:
    """The settings in a workspace's folder; the defaults where it has no file."""
    path = workspace_root / FILE_NAME
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        return Settings.model_validate(tomllib.loads(text))
    except UnicodeDecodeError as error:
        raise DishlensError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise DishlensError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise DishlensError(f"{path}: {'; '.join(map(_explain, error.errors()))}.") from error


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown key `{key}`"
    return f"`{key}`: {problem['msg'].removeprefix('Value error, ')}"
