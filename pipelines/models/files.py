"""A model's folder: its layout, its weights and its vocabulary. Loading one runs no pickled code."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.errors import DishlensError, training_errors
from pipelines.features.encoding import ensure_encoder
from pipelines.features.texts import text_weights
from pipelines.models import catalog
from pipelines.store.files import FORMAT_VERSION, read_json, write_json
from pipelines.store.kinds import EncoderWeights, TrainedModel, VocabularyVersion
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec, Options
from training.tower_options import TowerOptions

if TYPE_CHECKING:
    from training.model import Model

LAYOUT = "model.json"
WEIGHTS = "weights.safetensors"
VOCABULARY = "vocabulary"
VOCABULARY_FILES = ("matcher.json", "vocabulary.parquet")  # The others quote recipes, for curators.


def save_model(folder: Path, model: "Model", vocabulary: VocabularyVersion) -> None:
    from safetensors.torch import save

    write_json(folder / LAYOUT, {"layout": model.layout})
    state = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
    (folder / WEIGHTS).write_bytes(save(state, metadata={"format_version": str(FORMAT_VERSION)}))
    (folder / VOCABULARY).mkdir()
    for name in VOCABULARY_FILES:
        shutil.copyfile(vocabulary.path / name, folder / VOCABULARY / name)


def load_model(artifact: TrainedModel, device: str) -> "Model":
    """The trained model, ready to use, whatever the settings say by now."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    name = artifact.summary["name"]
    entry = catalog.entry_of(name)
    if artifact.manifest["revision"] != entry.revision:
        raise DishlensError(f"{name} was trained by another version of dishlens. Run `dishlens train {name}`.")
    with training_errors():
        model = entry.load()(options_of(artifact), read_json(artifact.path / LAYOUT)["layout"])
    try:
        model.load_state_dict(load_file(artifact.path / WEIGHTS))
    except (SafetensorError, FileNotFoundError) as error:
        raise DishlensError(f"{artifact.path} is damaged. Delete it and run `dishlens train {name}`.") from error
    return model.to(device).eval()


def options_of(artifact: TrainedModel) -> Options:
    return catalog.entry_of(artifact.summary["name"]).defaults.model_validate(artifact.settings)


def encoders_of(artifact: TrainedModel) -> list[EncoderSpec]:
    """The encoders, and so the preprocessing, that a model was trained with."""
    return [EncoderSpec.model_validate(spec) for spec in artifact.summary["encoders"]]


def weights_needed(workspace: Workspace, artifact: TrainedModel) -> list[EncoderWeights]:
    """The stored weights of all the encoders that a model answers with."""
    weights = [ensure_encoder(workspace, spec) for spec in encoders_of(artifact)]
    if isinstance(options := options_of(artifact), TowerOptions):
        weights.append(text_weights(workspace, options.text_spec))
    return weights
