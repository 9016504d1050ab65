"""What a model's name means in a workspace: its options and its encoders. Nothing here loads torch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipelines import artifacts
from pipelines.errors import DishlensError, UsageError
from pipelines.features import local_weights, tuned_backbones
from pipelines.raw import GENERATED_SOURCE
from pipelines.settings.training import describe_unknown, has_gpu
from pipelines.workspace import Workspace
from training.errors import TrainingError
from training.options import EncoderSpec, Options
from training.registry import MODELS, Entry, Preset
from training.tower_options import TowerOptions

BEST_MODELS = ("dual", "titler")  # Too slow for a default where there is no GPU


def entry_of(name: str) -> Entry:
    if name not in MODELS:
        raise UsageError(f"Unknown model: {describe_unknown(name)}.")
    return MODELS[name]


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
    if is_open and preset_of(workspace) != "cpu" and has_gpu():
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


def preset_of(workspace: Workspace) -> Preset:
    preset = workspace.settings.preset
    if preset == "auto":
        return "gpu" if has_gpu() else "cpu"
    return preset


def options_of(workspace: Workspace, name: str) -> Options:
    """The preset's values, then those that won the model's last search, then the user's own."""
    search = artifacts.current(workspace, f"search-{name}") if workspace.settings.tune.use_winners else None
    applies = search and search.manifest["settings"] == search_basis(workspace, name)
    return options_with(workspace, name, search.summary["winner"]["settings"] if search and applies else {})


def options_with(workspace: Workspace, name: str, drawn: Mapping[str, Any]) -> Options:
    options = entry_of(name).options(preset_of(workspace), {**drawn, **workspace.settings.train.overrides(name)})
    if not isinstance(options, TowerOptions):
        return options
    names = options.model_dump(include={"photo_encoder", "text_encoder"})
    return options.model_copy(update={key: local_weights.pinned(workspace, each) for key, each in names.items()})


def search_basis(workspace: Workspace, name: str) -> dict[str, Any]:
    """What a search's winner is good for. A rate that suits one optimiser, say, would ruin another."""
    optimizer = getattr(options_with(workspace, name, {}), "optimizer", None)
    return {"revision": entry_of(name).revision, "preset": preset_of(workspace), "optimizer": optimizer}


def encoders_of(workspace: Workspace, options: Options) -> tuple[EncoderSpec, ...]:
    return options.encoders(backbone_of(workspace))


def backbone_of(workspace: Workspace) -> EncoderSpec:
    start, finetuned = untuned_backbone(workspace), workspace.settings.features.finetuned
    return framed(workspace, tuned_backbones.named_spec(workspace, finetuned, start) if finetuned else start)


def framed(workspace: Workspace, backbone: EncoderSpec) -> EncoderSpec:
    return backbone.model_copy(update={"framing": workspace.settings.features.framing})


def untuned_backbone(workspace: Workspace) -> EncoderSpec:
    settings, weights = workspace.settings.features, weights_file(workspace)
    return EncoderSpec(
        name=settings.backbone,
        size=settings.size or (224 if preset_of(workspace) == "cpu" else 448),
        weights=local_weights.digest(weights) if weights else None,
    )


def weights_of(workspace: Workspace, spec: EncoderSpec) -> Path | None:
    """The file or folder that an encoder's weights are first taken from, unless they are the published ones."""
    if spec.weights is None:
        return local_weights.pinned_folder(workspace, spec.name)
    if spec.kind == tuned_backbones.ENCODER:
        return tuned_backbones.weights_file(workspace, spec.weights)
    path = weights_file(workspace)
    if path is None or local_weights.digest(path) != spec.weights:
        raise local_weights.lost(spec.name, "features.weights and its file")
    return path


def weights_file(workspace: Workspace) -> Path | None:
    if workspace.settings.features.weights is None:
        return None
    path = workspace.root / Path(workspace.settings.features.weights).expanduser()
    if not path.is_file():
        raise DishlensError(f"There is no weights file {path}. Correct features.weights in dishlens.toml.")
    return path


@contextmanager
def training_errors() -> Iterator[None]:
    """`training` knows nothing of this package, so its errors become ours here."""
    try:
        yield
    except TrainingError as error:
        raise DishlensError(str(error)) from error
