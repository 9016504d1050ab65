"""Choose the models that `search` and `caption` use: by their scores on validation data, or by hand."""

import logging
from collections.abc import Iterable
from typing import Any

from pipelines.errors import DishlensError, UsageError
from pipelines.models.comparison import best_of, challenge, merit
from pipelines.models.lookup import named_model
from pipelines.models.promotions import AUTOMATIC, PROMOTE, ROLLBACK, Promotions, loads, open_promotions
from pipelines.store.kinds import TrainedModel
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace
from training.registry import TASKS

log = logging.getLogger(__name__)


def promote_best(workspace: Workspace, model_keys: Iterable[str]) -> dict[str, TrainedModel]:
    """For each task, promote the best of these models if the evidence favours it, and give the one now in use."""
    models = [TrainedModel.get(workspace, key) for key in model_keys]
    in_use: dict[str, TrainedModel] = {}
    changes = []
    with open_promotions(workspace) as promotions:
        for task in TASKS:
            if rivals := [model for model in models if model.summary["task"] == task]:
                in_use[task], reason = _choose(workspace, promotions, task, rivals)
                if in_use[task] != TrainedModel.current(workspace, task):
                    log.info("%s is now the %s model: %s.", in_use[task].summary["name"], task, reason)
                    changes.append((in_use[task], reason))
                elif reason:
                    log.info("%s stays the %s model: %s.", in_use[task].summary["name"], task, reason)
        promotions.record(AUTOMATIC, changes)
    return in_use


def _choose(
    workspace: Workspace, promotions: Promotions, task: str, rivals: list[TrainedModel]
) -> tuple[TrainedModel, str]:
    """The winner, and why it won, if there was a contest."""
    holder = TrainedModel.current(workspace, task)
    # Where all have learned from a takedown, as on a backbone that has, they still compete by their scores.
    field = list(filter(None, [holder, *rivals]))
    field = list(filter(promotions.is_fit, field)) or list(filter(loads, field)) or rivals
    if holder is None or holder not in field:
        return best_of(field)
    passed_over = promotions.passed_over(task)
    rivals = [model for model in field if model != holder and model.key not in passed_over]
    # Its own retrained version goes first, so that another model has to beat that one on equal terms.
    retrained = [model for model in rivals if model.summary["name"] == holder.summary["name"]]
    others = [model for model in rivals if model not in retrained]
    winner, reasons = holder, list[str]()
    for newcomer in (max(models, key=merit) for models in (retrained, others) if models):
        wins, reason = challenge(workspace, winner, newcomer)
        winner, reasons = (newcomer, [reason]) if wins else (winner, [*reasons, reason])
    return winner, "; and ".join(reasons)


def promote(workspace: Workspace, wanted: str, reason: str | None = None) -> TrainedModel:
    """Promote a model by its name, which means its latest version, or by a version's key."""
    with open_promotions(workspace) as promotions:
        model = named_model(workspace, wanted.strip().lower())
        name = model.summary["name"]
        if not loads(model):
            raise DishlensError(f"{name} was trained by another version of dishlens. Run `dishlens train {name}`.")
        if read_takedowns(workspace).taint(model):
            log.warning("This %s learned from a recipe that was taken down. The next run replaces it.", name)
        promotions.record(PROMOTE, [(model, reason)])
    return model


def rollback(workspace: Workspace, task: str | None = None, reason: str | None = None) -> list[TrainedModel]:
    """Undo a task's last promotion; without a task, the last of all, which a run may have made for both at once."""
    if task not in (None, *TASKS):
        raise UsageError(f"There is no task `{task}`. Choose {' or '.join(TASKS)}.")
    with open_promotions(workspace) as promotions:
        earlier = {each: model for each in ([task] if task else TASKS) if (model := promotions.fallback(each))}
        if not earlier:
            raise DishlensError("There is no earlier model to go back to. `dishlens promote` lists the stored ones.")
        times = {each: promotions.standing(each)[-1].when for each in earlier}
        restored = [model for each, model in earlier.items() if times[each] == max(times.values())]
        promotions.record(ROLLBACK, [(model, reason) for model in restored])
    return restored


def overview(workspace: Workspace) -> dict[str, list[dict[str, Any]]]:
    """The stored models and the history, oldest first."""
    with open_promotions(workspace) as promotions:
        history = [{k: v for k, v in vars(change).items() if k != "passed_over"} for change in promotions.changes]
        in_use = [TrainedModel.current(workspace, task) for task in TASKS]
        models = [
            {
                **{field: model.summary[field] for field in ("name", "task", "validation")},
                "version": model.key,
                "dataset": model.inputs["dataset"],
                "promoted": model in in_use,
            }
            for model in TrainedModel.history(workspace)
        ]
    return {"models": models, "history": history}
