"""Find stored models by what a user calls them."""

from collections.abc import Sequence

from pipelines.errors import DishlensError, UsageError
from pipelines.models import catalog
from pipelines.models.train import job_of
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.workspace import Workspace
from training.registry import MODELS, Task

PURPOSES = {"retrieval": "ranks recipes", "captions": "writes titles"}


def find_model(workspace: Workspace, dataset_key: str, name: str) -> TrainedModel | None:
    """The model, if it has been trained on this dataset with the present settings."""
    return TrainedModel.find(workspace, job_of(workspace, dataset_key, name).spec.key)


def trained_models(workspace: Workspace, dataset_key: str, names: Sequence[str] | None = None) -> list[str]:
    """The keys of the named models, which must be up to date; else of all that are."""
    found = {name: find_model(workspace, dataset_key, name) for name in names or MODELS}
    missing = [name for name, model in found.items() if model is None]
    if missing and (names or len(missing) == len(found)):
        subject, command = (f"{missing[0]} has not", f"train {missing[0]}") if names else ("No model has", "run")
        raise DishlensError(f"{subject} been trained on this dataset with these settings. Run `dishlens {command}`.")
    return [model.key for model in found.values() if model]


def choose_model(workspace: Workspace, task: Task, name: str | None = None) -> TrainedModel:
    """The task's promoted model. With a name: that model as the settings describe it, else its latest version."""
    if name is None:
        if promoted := TrainedModel.current(workspace, task):
            return promoted
        raise DishlensError(f"No model that {PURPOSES[task]} has been trained yet. Run `dishlens run PATH` first.")
    if catalog.entry_of(name).task != task:
        fitting = ", ".join(sorted(other for other, entry in MODELS.items() if entry.task == task))
        raise UsageError(f"{name} is not a model that {PURPOSES[task]}. Choose from {fitting}.")
    trained = [model for model in TrainedModel.history(workspace) if model.summary["name"] == name]
    if not trained:
        raise DishlensError(f"{name} has not been trained yet. Run `dishlens train {name}` first.")
    return find_model(workspace, DatasetVersion.require(workspace).key, name) or trained[-1]
