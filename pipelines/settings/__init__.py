"""The workspace's dishlens.toml. Importing this loads no heavy library."""

import os
import tomllib
from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import Field, ValidationError

from pipelines.errors import DishlensError, training_errors
from pipelines.settings.airflow import AirflowSettings
from pipelines.settings.base import Section
from pipelines.settings.crawl import CrawlSettings, SourceSettings
from pipelines.settings.dataset import DatasetSettings, GateSettings, VocabularySettings
from pipelines.settings.mistakes import explain, syntax_hint
from pipelines.settings.studies import FinetuneSettings, StudySettings
from pipelines.settings.training import EvaluateSettings, FeatureSettings, TrainSettings, TuneSettings
from pipelines.text import read_text
from training.hardware import DeviceSetting, choose_device
from training.options import Preset

FILE_NAME = "dishlens.toml"
GPU_PRESET: Preset = "gpu"
PRESET_VARIABLE = "DISHLENS_PRESET"  # What `auto` means, where the machine that trains is another


class Settings(Section):
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seeds training and evaluation.")
    device: DeviceSetting = Field(
        default="auto", description="Where networks run: `cpu`, `cuda` or `mps`. `auto` is `cuda` where that works."
    )
    preset: Literal["auto", "cpu", "quality", "gpu", "paper"] = Field(
        default="auto",
        description="Sizes of features and models. `auto` is `cpu`, and `quality` adds the large encoder to that. "
        "With a GPU both mean `gpu`: the large encoder, and the papers' sizes.",
    )
    sources: dict[str, SourceSettings] = Field(default_factory=dict)
    crawl: CrawlSettings = Field(default_factory=CrawlSettings)
    vocabulary: VocabularySettings = Field(default_factory=VocabularySettings)
    dataset: DatasetSettings = Field(default_factory=DatasetSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
    finetune: FinetuneSettings = Field(default_factory=FinetuneSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    tune: TuneSettings = Field(default_factory=TuneSettings)
    evaluate: EvaluateSettings = Field(default_factory=EvaluateSettings)
    studies: StudySettings = Field(default_factory=StudySettings)
    airflow: AirflowSettings = Field(default_factory=AirflowSettings)

    _pinned: Preset | None = None

    def pinned_to(self, preset: Preset | None) -> Self:
        """These settings, with a preset that no longer depends on the machine."""
        settings = self.model_copy()
        settings._pinned = preset
        return settings

    @property
    def active_device(self) -> str:
        """The type of torch device that this machine computes on. Where there may be a GPU, asking loads torch."""
        with training_errors():
            return choose_device(self.device)

    @property
    def possible_presets(self) -> tuple[Preset, ...]:
        """One, or two where the machine decides: the preset without a GPU, and that with one."""
        if self._pinned:
            return (self._pinned,)
        if self.preset != "auto" and self.preset != "quality":
            return (self.preset,)
        without: Preset = "cpu" if self.preset == "auto" else self.preset
        if self.device == "auto":
            return without, GPU_PRESET
        return (without if self.device == "cpu" else GPU_PRESET,)

    @property
    def active_preset(self) -> Preset:
        """The preset that applies on this machine."""
        first, *others = self.possible_presets
        return others[0] if others and self.active_device != "cpu" else first


def load_settings(workspace_root: Path) -> Settings:
    """The settings in a workspace's folder; the defaults where it has no file."""
    path = workspace_root / FILE_NAME
    if not path.exists() and (misnamed := path.with_name(f"{FILE_NAME}.txt")).exists():
        raise DishlensError(f"{misnamed} would be ignored. Rename it to {FILE_NAME}.")
    text = read_text(path) if path.exists() else ""
    try:
        given = tomllib.loads(text)
        if given.get("preset", "auto") == "auto" and (preset := os.environ.get(PRESET_VARIABLE)):
            if preset not in get_args(Preset):
                raise DishlensError(f"${PRESET_VARIABLE} is {preset!r}. Choose from {', '.join(get_args(Preset))}.")
            given["preset"] = preset
        return Settings.model_validate(given)
    except tomllib.TOMLDecodeError as error:
        raise DishlensError(f"{path} is not valid TOML: {error}.{syntax_hint(text, error)}") from error
    except RecursionError as error:
        raise DishlensError(f"{path} is nested too deeply. Flatten it.") from error
    except ValidationError as error:
        raise DishlensError(f"{path}: {'; '.join(explain(text, problem) for problem in error.errors())}.") from error
