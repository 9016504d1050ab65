"""Choose the models that `search` and `caption` use: by their scores on validation data, or by hand."""

import logging
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError, UsageError
from pipelines.models.promotions import AUTOMATIC, PROMOTE, ROLLBACK, Promotions, loads, open_promotions
from pipelines.models.train import MOST_VALIDATION_PAIRS
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import DatasetVersion, TrainedModel, ValidationScores
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace
from training.registry import MODELS, TASKS

log = logging.getLogger(__name__)


def promote_best(workspace: Workspace, model_keys: Iterable[str]) -> dict[str, TrainedModel]:
    """For each task, promote the best of these models unless the one in use is better, and give the one now in use."""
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
    if holder and holder in field:
        out = {holder.key, *promotions.passed_over(task)}
        if not (rivals := [model for model in field if model.key not in out]):
            return holder, ""
    else:
        holder, rivals = None, field
    dataset_key = rivals[0].inputs["dataset"]
    scores = {model: _score(workspace, model, dataset_key) for model in filter(None, [*rivals, holder])}

    def merit(model: TrainedModel) -> tuple[bool, float, bool, int]:
        """A baseline that ignores the photo can win on a few pairs by luck, yet is of no use, so it comes last."""
        is_new = model.inputs["dataset"] == dataset_key
        return bool(model.summary["encoders"]), scores[model], is_new, list(MODELS).index(model.summary["name"])

    best = max(rivals, key=merit)
    winner, *losers = sorted(filter(None, [best, holder]), key=merit, reverse=True)
    if math.isinf(scores[winner]):
        return winner, f"dataset {dataset_key} has no validation data to compare by"
    against = "".join(f", against {scores[each]:.3f} for {each.summary['name']} ({each.key})" for each in losers)
    return winner, f"{winner.summary['criterion']} {scores[winner]:.3f} on `val` of dataset {dataset_key}{against}"


def _score(workspace: Workspace, model: TrainedModel, dataset_key: str) -> float:
    own = model.inputs["dataset"] == dataset_key
    scores = model.summary["validation"] if own else _validate(workspace, model, dataset_key).summary
    return float(scores.get(model.summary["criterion"], -math.inf))


def _validate(workspace: Workspace, model: TrainedModel, dataset_key: str) -> ValidationScores:
    """An older model's scores on the very pairs that this dataset's models were validated on."""

    def write(folder: Path) -> dict[str, Any]:
        from pipelines.errors import training_errors
        from pipelines.models.files import encoders_of, load_model
        from pipelines.models.inputs import recipes_for, split_of, with_photos

        recipes = recipes_for(model, DatasetVersion.get(workspace, dataset_key))
        val = split_of(recipes, "val").sample(MOST_VALIDATION_PAIRS)
        if not len(val):
            return {}
        log.info("Scoring the promoted %s on the new validation data", model.summary["name"])
        with training_errors():
            return load_model(model, workspace.settings.active_device).validate(
                with_photos(workspace, val, encoders_of(model))
            )

    spec = Spec(ValidationScores, 1, {"dataset": dataset_key, "model": model.key})
    return artifacts.ensure(workspace, spec, write)


def promote(workspace: Workspace, wanted: str, reason: str | None = None) -> TrainedModel:
    """Promote a model by its name, which means its latest version, or by a version's key."""
    with open_promotions(workspace) as promotions:
        model = _stored_model(workspace, wanted.strip().lower())
        name = model.summary["name"]
        if not loads(model):
            raise DishlensError(f"{name} was trained by another version of dishlens. Run `dishlens train {name}`.")
        if read_takedowns(workspace).taint(model):
            log.warning("This %s learned from a recipe that was taken down. The next run replaces it.", name)
        promotions.record(PROMOTE, [(model, reason)])
    return model


def _stored_model(workspace: Workspace, wanted: str) -> TrainedModel:
    if wanted in MODELS:
        from pipelines.models.lookup import choose_model

        return choose_model(workspace, MODELS[wanted].task, wanted)
    found = [model for model in TrainedModel.history(workspace) if wanted and model.key.startswith(wanted)]
    if len(found) != 1:
        raise UsageError(f"`{wanted}` is neither a model's name nor one stored version. `dishlens promote` lists them.")
    return found[0]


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
