"""What a model's name means in a workspace: its options and its encoders. Nothing here loads torch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pipelines.errors import UsageError
from pipelines.features import local_weights
from pipelines.features.backbones import backbone_of
from pipelines.settings import GPU_PRESET
from pipelines.settings.training import describe_unknown
from pipelines.store.kinds import TuningResult
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec, Options, Preset
from training.registry import MODELS, ModelEntry
from training.tower_options import TowerOptions

BEST_MODELS = ("dual", "titler")  # Too slow for a default where there is no GPU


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


def _default_models(workspace: Workspace) -> tuple[str, ...]:
    """With a GPU the best models join in, unless the user has chosen models or the `cpu` preset."""
    train = workspace.settings.train
    is_open = "default_models" not in train.model_fields_set and not _is_demo(workspace)
    if is_open and workspace.settings.active_preset == GPU_PRESET:
        return *train.default_models, *BEST_MODELS
    return train.default_models


def _is_demo(workspace: Workspace) -> bool:
    return set(workspace.settings.sources) == {GENERATED_SOURCE}


def better_models_hint(workspace: Workspace, trained: Sequence[str]) -> str | None:
    """What `run` says last if the models that it trained leave out the best."""
    missing = [name for name in BEST_MODELS if name not in trained]
    if not missing or _is_demo(workspace):
        return None
    return (
        f"For far better results add {' and '.join(missing)}, at about half a second a recipe without a GPU: "
        f"`dishlens run --models {','.join([*trained, *missing])}`"
    )


def options_of(workspace: Workspace, name: str) -> Options:
    """The preset's values, then those that won the model's last search, then the user's own."""
    search = TuningResult.current(workspace, f"search-{name}") if workspace.settings.tune.use_winners else None
    applies = search and search.settings == search_basis(workspace, name)
    return options_with(workspace, name, search.summary["winner"]["settings"] if search and applies else {})


def options_with(workspace: Workspace, name: str, drawn: Mapping[str, Any]) -> Options:
    settings = workspace.settings
    options = entry_of(name).options(settings.active_preset, {**drawn, **settings.train.overrides(name)})
    if not isinstance(options, TowerOptions):
        return options
    names = options.model_dump(include={"photo_encoder", "text_encoder"})
    return options.model_copy(update={key: local_weights.pinned(workspace, each) for key, each in names.items()})


def search_basis(workspace: Workspace, name: str) -> dict[str, Any]:
    """What a search's winner is good for. A rate that suits one optimiser, say, would ruin another."""
    optimizer = getattr(options_with(workspace, name, {}), "optimizer", None)
    return {"revision": entry_of(name).revision, "preset": workspace.settings.active_preset, "optimizer": optimizer}


def encoders_of(workspace: Workspace, options: Options) -> tuple[EncoderSpec, ...]:
    return options.encoders(backbone_of(workspace))
