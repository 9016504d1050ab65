"""What a model's name means in a workspace: its options and its encoders. Nothing here loads torch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pipelines.errors import UsageError
from pipelines.features import local_weights
from pipelines.features.backbones import backbone_of
from pipelines.settings.training import describe_unknown
from pipelines.store.kinds import DatasetVersion, TuningResult
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec, Options, Preset
from training.registry import MODELS, ModelEntry
from training.tower_options import TowerOptions


def entry_of(name: str) -> ModelEntry:
    if name not in MODELS:
        raise UsageError(f"Unknown model: {describe_unknown(name)}.")
    return MODELS[name]


def chosen_preset(workspace: Workspace) -> Preset:
    return workspace.settings.active_preset


def chosen_models(workspace: Workspace, names: Iterable[str] | None = None) -> list[str]:
    """The given models, each once; else those of the settings."""
    chosen = list(dict.fromkeys(name.strip().lower() for name in names or () if name.strip()))
    for name in chosen:
        entry_of(name)
    return chosen or list(dict.fromkeys(_default_models(workspace)))


def _default_models(workspace: Workspace) -> Sequence[str]:
    """The demo stays light: it downloads no pretrained encoder unless its settings ask for one."""
    settings, dataset = workspace.settings, DatasetVersion.current(workspace)
    sources = {*settings.sources, *(dataset.summary["sources"] if dataset else ())}
    if sources == {GENERATED_SOURCE} and "default_models" not in settings.train.model_fields_set:
        return [name for name in settings.train.default_models if not isinstance(MODELS[name].defaults, TowerOptions)]
    return settings.train.default_models


def options_of(workspace: Workspace, name: str) -> Options:
    """The preset's values, then those that won the model's last search, then the user's own."""
    search = TuningResult.current(workspace, f"search-{name}") if workspace.settings.tune.use_winners else None
    applies = search and search.settings == search_basis(workspace, name)
    return options_with(workspace, name, search.summary["winner"]["settings"] if search and applies else {})


def options_with(workspace: Workspace, name: str, drawn: Mapping[str, Any]) -> Options:
    settings = workspace.settings
    options = entry_of(name).options(settings.active_preset, {**drawn, **settings.train.overrides(name)})
    return local_weights.with_pinned_encoders(workspace, options) if isinstance(options, TowerOptions) else options


def search_basis(workspace: Workspace, name: str) -> dict[str, Any]:
    """What a search's winner is good for. A rate that suits one optimiser, say, would ruin another."""
    optimizer = getattr(options_with(workspace, name, {}), "optimizer", None)
    return {"revision": entry_of(name).revision, "preset": workspace.settings.active_preset, "optimizer": optimizer}


def encoders_of(workspace: Workspace, options: Options) -> tuple[EncoderSpec, ...]:
    return options.encoders(backbone_of(workspace))
