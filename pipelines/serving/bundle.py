"""A read-only workspace that holds only what answers a query: the promoted models, and the recipes that they show."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.models.files import VOCABULARY, weights_needed
from pipelines.models.indexes import INDEX, index_promoted, index_spec
from pipelines.progress import track
from pipelines.serving.model_card import model_card
from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact, Spec
from pipelines.store.exports import CARD, filling
from pipelines.store.files import write_json
from pipelines.store.kinds import DatasetSummary, DatasetVersion, SearchIndex, TrainedModel
from pipelines.store.photos import SHOWN_SIDE, as_jpeg, read_thumbnail, store_photo
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import MARKER, Workspace
from pipelines.vocabulary.schema import VocabularyTable
from pipelines.vocabulary.stage import MATCHER_FILE, vocabulary_folder
from training.registry import TASKS

log = logging.getLogger(__name__)


def write_bundle(workspace: Workspace, folder: Path) -> dict[str, TrainedModel]:
    """Fill a new or empty folder, all at once or not at all, and give its model for each task."""
    with filling(workspace, folder) as aside:
        models = {str(task): model for task in TASKS if (model := TrainedModel.current(workspace, task))}
        if not models:
            raise DishlensError("No model has been promoted yet. Run `dishlens run PATH` first.")
        dataset, bundle = DatasetVersion.require(workspace), Workspace(aside)
        for task, model in models.items():
            if read_takedowns(workspace).taint(model):
                log.warning(
                    "%s has learned from a recipe that was taken down since. `dishlens run` replaces it.",
                    model.summary["name"],
                )
            for weights in weights_needed(workspace, model):
                _copy(weights, bundle)
            _copy(model, bundle)
            model.make_current(bundle, task)
        shown = _copy_dataset(workspace, dataset, models.get("retrieval") or models["captions"], bundle)
        shown.make_current(bundle)
        if index := index_promoted(workspace):
            _copy_index(index, bundle, shown)
        (aside / CARD).write_text(model_card(workspace, dataset, models), encoding="utf-8")
        for name in ("locks", "tmp"):
            shutil.rmtree(aside / name, ignore_errors=True)
        write_json(aside / MARKER, {"read_only": True})
    return models


def _copy(artifact: Artifact, bundle: Workspace) -> None:
    if not artifact.find(bundle, artifact.key):
        shutil.copytree(artifact.path, bundle.root / artifact.folder / artifact.key)


def _copy_dataset(
    workspace: Workspace, dataset: DatasetVersion, model: TrainedModel, bundle: Workspace
) -> DatasetVersion:
    """With small photos, no rejects, and the model's own vocabulary, so that no search has to read the lines again."""
    from pipelines.models.inputs import recipes_for

    recipes = recipes_for(model, dataset)

    def rows() -> Iterator[dict[str, Any]]:
        for row, names, bits in zip(
            RecipeTable(dataset).rows(), recipes.column("ingredients"), recipes.packed, strict=True
        ):
            photo = store_photo(bundle, _small_jpeg(workspace.root / row["photo"]))
            yield {**row, "photo": photo, "ingredients": names, "ingredient_vector": bits.tobytes()}

    def write(folder: Path) -> DatasetSummary:
        RecipeTable(folder).write(track(rows(), "Copying recipes", len(recipes)))
        shutil.copyfile(VocabularyTable(model.path / VOCABULARY).path, VocabularyTable(folder).path)
        if vocabulary := vocabulary_folder(workspace, dataset):  # For the facts that `find` goes by
            shutil.copyfile(vocabulary / MATCHER_FILE, folder / MATCHER_FILE)
        return {**dataset.summary, "vocabulary_size": recipes.size}

    inputs = {"copy_of": dataset.key, "vocabulary": model.summary["vocabulary"]}
    return artifacts.ensure(bundle, Spec(DatasetVersion, 1, inputs), write)


def _small_jpeg(path: Path) -> bytes:
    """Its metadata, which may say where it was taken, is left behind."""
    photo = read_thumbnail(path, SHOWN_SIDE)
    photo.info.clear()
    return as_jpeg(photo)


def _copy_index(index: SearchIndex, bundle: Workspace, gallery: DatasetVersion) -> None:
    def write(folder: Path) -> Mapping[str, int]:
        shutil.copyfile(index.path / INDEX, folder / INDEX)
        return index.summary

    artifacts.ensure(bundle, index_spec(index.inputs["model"], "", gallery.key), write)
