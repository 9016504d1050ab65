"""Whether a dataset has moved far enough from the one that the models learnt from to train them again."""

import logging
from collections.abc import Sequence

from pipelines.dataset.diff import compare
from pipelines.models.catalog import chosen_models
from pipelines.models.indexes import index_promoted
from pipelines.models.lookup import find_model
from pipelines.store import notices
from pipelines.store.files import days_since
from pipelines.store.kinds import DatasetVersion, Evaluation
from pipelines.store.workspace import Workspace

DAG = "retrain"
LEARNT_FROM = {"title", "ingredient_lines", "ingredients", "instructions", "photo", "split"}

log = logging.getLogger(__name__)


def decide(workspace: Workspace, dataset_key: str, force: bool, models: Sequence[str] | None) -> bool:
    """If the models stay, they get an index of the new dataset, so that its recipes are found at once."""
    is_due, reason = (True, "it was asked for") if force or models else _weigh(workspace, dataset_key)
    if is_due:
        log.info("Retraining, as %s.", reason)
    else:
        log.info("The models stay, as %s. To train them now, trigger this DAG with `force`.", reason)
        index_promoted(workspace)
    return is_due


def is_overdue(workspace: Workspace, dataset_key: str) -> bool:
    """Whether the models learnt from another version, longer ago than the settings allow."""
    last = Evaluation.current(workspace)
    if last is None or last.inputs["dataset"] == dataset_key:
        return False
    return days_since(last.created) >= workspace.settings.airflow.retrain_days


def _weigh(workspace: Workspace, dataset_key: str) -> tuple[bool, str]:
    settings, last = workspace.settings.airflow, Evaluation.current(workspace)
    learnt = DatasetVersion.find(workspace, last.inputs["dataset"]) if last else None
    if last is None or learnt is None:
        return True, "no evaluated models are stored"
    if learnt.key == dataset_key:
        return True, "all that is done for this version will be skipped"
    if any(notice["dag"] == DAG for notice in notices.failures(workspace)):
        return True, "the last retraining failed"
    # A default model that was left out, for want of its encoder, is not new each time.
    are_named = "default_models" in workspace.settings.train.model_fields_set
    scored = {name for names in last.summary.values() for name in names}
    wanted = [name for name in chosen_models(workspace) if are_named or name in scored]
    if new := [name for name in wanted if not find_model(workspace, learnt.key, name)]:
        return True, f"the settings of {', '.join(new)} are new"
    if is_overdue(workspace, dataset_key):
        return True, f"the models are over {settings.retrain_days:g} days old"
    changes = compare(learnt, DatasetVersion.get(workspace, dataset_key)).rows
    count = sum(row.kind != "changed" or not LEARNT_FROM.isdisjoint(row.columns) for row in changes)
    share, least = count / max(1, learnt.summary["rows"]), settings.retrain_share
    return share >= least, f"{count:,} recipes came, went or changed: {share:.1%}, where it takes {least:.1%}"
