"""Find stored models by what a user calls them."""

from collections.abc import Sequence

from pipelines.errors import DishlensError, UsageError
from pipelines.models import catalog
from pipelines.models.train import job_of
from pipelines.settings.training import describe_unknown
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
    """The task's promoted model. Or the one of a `name`, which may be a version."""
    if name is None:
        if promoted := TrainedModel.current(workspace, task):
            return promoted
        raise DishlensError(f"No model that {PURPOSES[task]} has been trained yet. Run `dishlens run PATH` first.")
    found = name if name in MODELS else named_model(workspace, name).summary["name"]
    if catalog.entry_of(found).task != task:
        fitting = ", ".join(sorted(other for other, entry in MODELS.items() if entry.task == task))
        raise UsageError(f"{found} is not a model that {PURPOSES[task]}. Choose from {fitting}.")
    return named_model(workspace, name)


def named_model(workspace: Workspace, wanted: str) -> TrainedModel:
    """By the start of a version, or by name: that model as the settings describe it, else its latest version."""
    stored = TrainedModel.history(workspace)
    if wanted in MODELS:
        if not (trained := [model for model in stored if model.summary["name"] == wanted]):
            raise DishlensError(f"{wanted} has not been trained yet. Run `dishlens train {wanted}` first.")
        return find_model(workspace, DatasetVersion.require(workspace).key, wanted) or trained[-1]
    found = [model for model in stored if wanted and model.key.startswith(wanted)]
    if len(found) != 1:
        raise UsageError(f"Unknown model: {describe_unknown(wanted)}, or a version that `dishlens promote` lists.")
    return found[0]
