"""What a workspace holds, and which of it is out of date. Nothing here changes it, or loads a heavy library."""

import sqlite3
from typing import Any

from pipelines.dataset import exclusions
from pipelines.dataset.gate import stage as gate
from pipelines.dataset.stage import dataset_spec
from pipelines.errors import DishlensError
from pipelines.models.catalog import chosen_models
from pipelines.models.evaluate import has_scored
from pipelines.models.lookup import find_model
from pipelines.store import artifacts, raw
from pipelines.store.artifacts import KINDS, Artifact
from pipelines.store.kinds import CandidateVersion, DatasetVersion, Evaluation, Report, TrainedModel, VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep import health
from pipelines.vocabulary.stage import vocabulary_spec
from training.registry import TASKS


def workspace_status(workspace: Workspace) -> dict[str, Any]:
    vocabulary, dataset = VocabularyVersion.current(workspace), DatasetVersion.current(workspace)
    sources: dict[str, int] = {}
    try:
        with raw.snapshot(workspace) as snapshot:
            sources = {source.name: count for source in snapshot.sources if (count := source.count())}
            out_of_date, mistake = _out_of_date(workspace, snapshot) if snapshot.count() else [], None
    except (DishlensError, sqlite3.DatabaseError) as error:  # The rest is then needed all the more.
        out_of_date, mistake = [], next(raw.find_damage(workspace), str(error))
    verdict = gate.stopped(workspace)
    state = {
        "workspace": workspace.root,
        "sources": {**dict.fromkeys(workspace.settings.sources, 0), **sources},
        "vocabulary": vocabulary and _version(vocabulary, "size", "coverage"),
        "dataset": dataset and _version(dataset, "rows", "splits"),
        "versions": [version.key for version in DatasetVersion.history(workspace)],
        "models": [_version(model, "name", "validation") for model in _models_of(workspace, dataset)],
        "promoted": {
            task: _version(model, "name") for task in TASKS if (model := TrainedModel.current(workspace, task))
        },
        "report": report.page if (report := Report.current(workspace)) else None,
        "stored": {folder.removesuffix("/*"): len(kind.folders(workspace)) for folder, kind in KINDS.items()},
        "out_of_date": out_of_date,
        "mistake": mistake,
        "stopped": verdict and {"version": verdict["key"], "checks": list(map(vars, gate.failed_checks(verdict)))},
        "failures": health.current_failures(workspace),
        "problems": list(map(vars, health.find_problems(workspace))),
    }
    return {**state, "next": _next_step(state)}


def _next_step(state: dict[str, Any]) -> dict[str, str] | None:
    """What to do next, and its command. None if all is up to date."""
    stale = state["out_of_date"]
    if state["stopped"] and all(check["judgement"] for check in state["stopped"]["checks"]):
        step = "Mend the data, or if the change is right, accept it.", 'accept --reason "WHY"'
    elif state["mistake"]:
        step = "Mend the mistake, then build again.", "build"
    elif not any(state["sources"].values()):
        step = (
            "Add a table of recipes with photos, unless you start from a site with `dishlens crawl URL`.",
            "import PATH",
        )
    elif state["stopped"]:
        step = "Mend the data, then build again.", "build"
    elif "dataset" in stale:
        step = "Build the dataset from the present recipes, decisions and exclusions.", "build"
    elif stale:
        step = "Train the models on the dataset, and write the report.", "run"
    else:
        return None
    return {"advice": step[0], "command": f"dishlens {step[1]}"}


def awaits_curation_run(workspace: Workspace, announced_key: str | None) -> bool:
    """Whether curators have changed anything since the last version that started a retraining, or was stopped."""
    verdict = gate.stopped(workspace)
    keys = [key for key in (verdict and verdict["key"], announced_key) if key]
    found = (kind.find(workspace, key) for key in keys for kind in (DatasetVersion, CandidateVersion))
    last = next(filter(None, found), None) or DatasetVersion.current(workspace)
    if last is None:
        return False
    if exclusions.awaits_build(workspace, last):
        return True
    built = VocabularyVersion.find(workspace, last.inputs["vocabulary"])
    with raw.snapshot(workspace) as snapshot:
        wanted = vocabulary_spec(workspace, snapshot).inputs
    return built is None or any(built.inputs.get(name) != wanted[name] for name in wanted.keys() - {"raw"})


def _version(artifact: Artifact, *fields: str) -> dict[str, Any]:
    return {"version": artifact.key, "path": artifact.path, **{field: artifact.summary[field] for field in fields}}


def _models_of(workspace: Workspace, dataset: DatasetVersion | None) -> list[TrainedModel]:
    """The latest model of each name that was trained on the dataset."""
    models = TrainedModel.history(workspace)
    return list({m.summary["name"]: m for m in models if dataset and m.inputs["dataset"] == dataset.key}.values())


def _wanted_models(workspace: Workspace, dataset_key: str) -> dict[str, TrainedModel | None]:
    """Those of the preset that has most trained. Only torch knows of a GPU, and another machine may do the training."""
    views = (Workspace(workspace.root, preset) for preset in workspace.settings.possible_presets)
    found = ({name: find_model(view, dataset_key, name) for name in chosen_models(view)} for view in views)
    return max(found, key=lambda models: sum(map(bool, models.values())))


def _out_of_date(workspace: Workspace, snapshot: raw.RawSnapshot) -> list[str]:
    """What `run` would redo."""
    vocabulary_key = vocabulary_spec(workspace, snapshot).key
    dataset_key = dataset_spec(workspace, snapshot, vocabulary_key, exclusions.in_force(workspace)).key
    models = _wanted_models(workspace, dataset_key)
    evaluation, report = Evaluation.current(workspace), Report.current(workspace)
    trained = [model.key for model in models.values() if model]
    scored = evaluation and all(models.values()) and has_scored(workspace, evaluation, dataset_key, trained)
    fresh = {
        "vocabulary": artifacts.current_keys(workspace, "vocabulary") == (vocabulary_key,),
        "dataset": artifacts.current_keys(workspace, "dataset") == (dataset_key,),
        **models,
        "evaluation": scored,
        "report": scored and evaluation and report and report.inputs["evaluation"] == evaluation.key,
    }
    return [name for name, is_fresh in fresh.items() if not is_fresh]
