"""Search a model's settings: plan random draws, try each, and choose the best on validation data."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from pipelines.errors import DishlensError, UsageError
from pipelines.models import catalog
from pipelines.models.checkpoints import CheckpointFile
from pipelines.models.train import Job, splits_of
from pipelines.progress import track
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import DatasetVersion, TrialSummary, TuningResult, TuningTrial
from pipelines.store.workspace import Workspace
from training.errors import CollapseError
from training.options import LoopOptions
from training.random_search import draw_settings

Trial = Mapping[str, Any]  # {"model": its name, "settings": those drawn}, small enough to pass between tasks

log = logging.getLogger(__name__)


def plan_trials(workspace: Workspace, name: str) -> list[Trial]:
    """The untuned settings, so that a search never ends worse than none, and then each distinct draw.

    What the user has set stays, and so do the sizes that a preset takes from the paper.
    """
    settings, options = workspace.settings, catalog.options_with(workspace, name, {})
    published = catalog.entry_of(name).defaults.preset_values(workspace.settings.active_preset, {})
    fixed = {*settings.train.overrides(name), *(published.keys() - LoopOptions.model_fields.keys())}
    drawn = [draw_settings(options, fixed, settings.seed, number) for number in range(settings.tune.draws)]
    if not drawn[0]:
        raise UsageError(f"{name} has no setting to search that dishlens.toml leaves free. Train it as it is.")
    distinct = {tuple(each.items()): each for each in ({}, *drawn)}
    return [{"model": name, "settings": each} for each in distinct.values()]


def plan_all_trials(workspace: Workspace, names: Iterable[str]) -> list[Trial]:
    return [trial for name in names if name in workspace.settings.tune.models for trial in plan_trials(workspace, name)]


def run_trial(workspace: Workspace, dataset_key: str, trial: Trial) -> TuningTrial:
    """A trial's validation score, unless it is stored. The weights are not kept. A killed trial resumes."""
    options = catalog.options_with(workspace, trial["model"], trial["settings"])
    job = Job(dataset_key, trial["model"], options, catalog.encoders_of(workspace, options), workspace.settings.seed)
    checkpoint = CheckpointFile(
        workspace, Spec(TuningTrial, job.spec.revision, job.spec.inputs, job.spec.settings, job.seed)
    )
    return checkpoint.publish(lambda _: _try(workspace, job, checkpoint))


def choose_winner(workspace: Workspace, dataset_key: str, name: str) -> TuningResult:
    """The search's record, after running any trial that is missing. From now on the model has the winner's settings."""
    trials, results = plan_trials(workspace, name), []
    for number, trial in enumerate(trials, start=1):
        results.append(run_trial(workspace, dataset_key, trial))
        log.info("%s, trial %d of %d: %s", name, number, len(trials), _describe(results[-1].summary))
    tried: list[dict[str, Any]] = [
        {"settings": trial["settings"], **result.summary} for trial, result in zip(trials, results, strict=True)
    ]
    finished = [each for each in tried if each["merit"] is not None]
    if not finished:
        raise DishlensError(f"Every trial of {name} failed. The first said: {tried[0]['failure']}")
    summary = {"name": name, "winner": max(finished, key=lambda each: each["merit"]), "trials": tried}
    inputs = {"dataset": dataset_key, "draws": [result.key for result in results]}
    spec = Spec(TuningResult, 1, inputs, catalog.search_basis(workspace, name), workspace.settings.seed)
    search = artifacts.ensure(workspace, spec, lambda _: summary)
    search.make_current(workspace, f"search-{name}")
    return search


def choose_winners(workspace: Workspace, dataset_key: str, names: Iterable[str]) -> None:
    for name in (name for name in names if name in workspace.settings.tune.models):
        choose_winner(workspace, dataset_key, name)


def _describe(result: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in result["validation"].items()) or "collapsed"


def _try(workspace: Workspace, job: Job, checkpoint: CheckpointFile) -> TrialSummary:
    from training.fitting import fit_model
    from training.loop import FEWEST_VALIDATION_PAIRS
    from training.model import Run

    train, val = splits_of(workspace, DatasetVersion.get(workspace, job.dataset_key), job)
    if len(val) < FEWEST_VALIDATION_PAIRS:
        raise DishlensError(
            f"A search needs at least {FEWEST_VALIDATION_PAIRS} validation pairs to choose by, and the dataset has "
            f"{len(val)}. Import or crawl more recipes, or train {job.name} as it is."
        )
    run = Run(job.name, job.seed, checkpoint, track, device=workspace.settings.active_device)
    try:
        model, _ = fit_model(catalog.entry_of(job.name), job.options, train, val, run)
    except CollapseError as error:  # Some draws are bound to be bad; that is a result.
        return {"merit": None, "validation": {}, "failure": str(error)}
    merit, validation = model.monitor(val)
    return {"merit": merit, "validation": validation}
