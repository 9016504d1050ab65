"""Choose the models that `search` and `caption` use."""

import logging
import math
from collections.abc import Iterable

from pipelines import artifacts
from pipelines.artifacts import Artifact
from pipelines.workspace import Workspace
from training.registry import MODELS, TASKS

log = logging.getLogger(__name__)


def promote_best(workspace: Workspace, model_keys: Iterable[str]) -> dict[str, Artifact]:
    """For each task, promote the best of these models on validation data, and return it.

    The model in use stays if it did better on the same dataset.
    """
    models = [artifacts.get(workspace, "models", key) for key in model_keys]
    promoted: dict[str, Artifact] = {}
    with workspace.lock("promotion"):
        for task in TASKS:
            rivals = [model for model in models if model.summary["task"] == task]
            if not rivals:
                continue
            in_use = artifacts.current(workspace, task)
            if in_use and _is_comparable(in_use, rivals[0]):
                rivals.append(in_use)
            promoted[task] = max(rivals, key=_merit)
            if promoted[task] != in_use:
                log.info("%s is now the %s model", promoted[task].summary["name"], task)
                artifacts.make_current(workspace, task, promoted[task])
    return promoted


def _is_comparable(in_use: Artifact, new: Artifact) -> bool:
    entry = MODELS.get(in_use.summary["name"])
    loads = entry is not None and entry.revision == in_use.manifest["revision"]
    return loads and in_use.inputs["dataset"] == new.inputs["dataset"]


def _merit(model: Artifact) -> tuple[bool, float, int]:
    """A baseline that ignores the photo can win on a few pairs by luck, yet is of no use, so it comes last."""
    summary = model.summary
    score = summary["validation"].get(summary["criterion"], -math.inf)
    return bool(summary["encoders"]), score, list(MODELS).index(summary["name"])
