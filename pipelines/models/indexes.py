"""A retriever's index of a gallery, kept in the workspace so that a search starts at once."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pipelines.errors import DishlensError, training_errors
from pipelines.models.files import load_model
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.files import digest_of
from pipelines.store.kinds import DatasetVersion, SearchIndex, TrainedModel
from pipelines.store.workspace import Workspace
from training.registry import MODELS

if TYPE_CHECKING:
    from torch import Tensor

    from training.data import Recipes
    from training.model import Retriever

INDEX = "index.safetensors"
MOST_KEPT = 8  # Beside the promoted model's. Any can be made again from the stored text vectors.

log = logging.getLogger(__name__)


def index_spec(model_key: str, variant: str, gallery: str) -> Spec[SearchIndex]:
    """`gallery` is a dataset's key, or a `content_key`."""
    return Spec(SearchIndex, 1, {"model": model_key, "variant": variant, "gallery": gallery})


def content_key(recipes: "Recipes") -> str:
    """Tells apart any two galleries that a model could index differently."""
    return digest_of([recipes.column(name) for name in ("title", "ingredient_lines", "instructions")])


def index_promoted(workspace: Workspace) -> SearchIndex | None:
    """The promoted retriever's index of the current dataset, if it keeps one."""
    model = TrainedModel.current(workspace, "retrieval")
    return index_dataset(workspace, model) if model else None


def index_dataset(workspace: Workspace, model: TrainedModel) -> SearchIndex | None:
    """A model's index of the current dataset, if it keeps one."""
    dataset = DatasetVersion.current(workspace)
    if not (dataset and dataset.summary["rows"] and MODELS[model.summary["name"]].keeps_index):
        return None

    def build() -> "Tensor":
        from pipelines.models.inputs import recipes_for

        log.info("Indexing %s recipes for %s", f"{dataset.summary['rows']:,}", model.summary["name"])
        return _build(
            workspace,
            cast("Retriever", load_model(model, workspace.settings.active_device)),
            recipes_for(model, dataset),
        )

    return _ensure(workspace, index_spec(model.key, "", dataset.key), build)


def load_index(
    workspace: Workspace, model: TrainedModel, retriever: "Retriever", recipes: "Recipes", variant: str, gallery: str
) -> "Tensor":
    """The recipes' index, built unless it is stored."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    spec = index_spec(model.key, variant, gallery)
    index = SearchIndex.find(workspace, spec.key)
    if index is None and (workspace.read_only or not MODELS[model.summary["name"]].keeps_index):
        return _build(workspace, retriever, recipes)
    index = index or _ensure(workspace, spec, lambda: _build(workspace, retriever, recipes))
    try:
        return load_file(index.path / INDEX)["index"].to(retriever.device)
    except (SafetensorError, FileNotFoundError) as error:
        raise DishlensError(f"{index.path} is damaged. Delete it and search again.") from error


def _build(workspace: Workspace, retriever: "Retriever", recipes: "Recipes") -> "Tensor":
    from pipelines.models.inputs import with_texts

    with training_errors():
        return retriever.build_index(with_texts(workspace, recipes, any_device=True))


def _ensure(workspace: Workspace, spec: Spec[SearchIndex], build: Callable[[], "Tensor"]) -> SearchIndex:
    def write(folder: Path) -> dict[str, int]:
        from safetensors.torch import save

        index = build()
        (folder / INDEX).write_bytes(save({"index": index.cpu()}))
        model, dataset = artifacts.current_keys(workspace, "retrieval", "dataset")
        serving = index_spec(model or "", "", dataset or "").key
        for old in [each for each in SearchIndex.history(workspace) if each.key != serving][: 1 - MOST_KEPT]:
            artifacts.discard(workspace, old.path)
        return {"recipes": len(index)}

    return artifacts.ensure(workspace, spec, write)
