"""Gather what the report of a run shows."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pipelines.dataset.diff import compare
from pipelines.dataset.gate.stage import page_path, read_verdict
from pipelines.dataset.schema import RejectTable
from pipelines.models.comparison import merit, validation_score
from pipelines.models.evaluate import SCORES
from pipelines.models.promotions import Change
from pipelines.reporting import plots
from pipelines.reporting.breakdown import break_down
from pipelines.reporting.examples import Examples
from pipelines.reporting.pages import render
from pipelines.reporting.trends import trends
from pipelines.store.files import read_json
from pipelines.store.kinds import DatasetVersion, Evaluation, ModelScores, ModelSummary, TrainedModel, VocabularyVersion
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.schema import VocabularyTable
from training.options import EncoderSpec
from training.registry import MODELS, TASKS

ENTRIES_SHOWN = 15
STAGE_OF = {"split_leak": "Splitting", "excluded": "Your selection", "filtered": "Your selection"}


def render_report(
    workspace: Workspace, evaluation: Evaluation, earlier: Evaluation | None, serving: Mapping[str, Change]
) -> str:
    dataset = DatasetVersion.get(workspace, evaluation.inputs["dataset"])
    vocabulary = VocabularyVersion.get(workspace, dataset.inputs["vocabulary"])
    entries = sorted(VocabularyTable(dataset).rows(), key=lambda entry: -entry["recipes"])
    scored = sorted((TrainedModel.get(workspace, key) for key in evaluation.inputs["models"]), key=merit, reverse=True)
    models = [model.summary for model in scored]
    in_use = {change.version for change in serving.values()}
    # Each task's model in use if it was scored here, else its best on validation data
    by_rank = sorted(scored, key=lambda model: (model.key in in_use, merit(model)))
    featured = {model.summary["task"]: model for model in by_rank}
    results = {task: _results(workspace, evaluation, model) for task, model in featured.items()}
    metrics = read_json(evaluation.path / "metrics.json")
    best = {task: featured[task].summary["name"] if task in featured else "" for task in TASKS}
    examples = Examples(workspace.root, dataset, read_json(evaluation.path / "examples.json")["examples"])
    dates, lines = trends(workspace, dataset.key)
    return render(
        "report.html",
        generated=GENERATED_SOURCE in dataset.summary["sources"],
        created=evaluation.created[:16].replace("T", " "),
        dataset={**dataset.summary, "key": dataset.key},
        stages=_stages(dataset),
        verdict=read_verdict(workspace, dataset.key),
        gate_page=page_path(workspace, dataset.key).exists(),
        vocabulary=vocabulary.summary,
        entries=entries[:ENTRIES_SHOWN],
        frequency_plot=plots.frequency_plot([entry["recipes"] for entry in entries]) if entries else None,
        metrics=metrics,
        best=best,
        serving={task: _serving(workspace, change, scored) for task, change in serving.items()},
        breakdown=break_down(dataset, results),
        recall_plot=plots.recall_plot(metrics["retrieval"]) if metrics["retrieval"] else None,
        curves={
            model["name"]: plots.learning_plot(model["name"], model["curve"])
            for model in sorted(models, key=lambda model: model["name"])
            if model["curve"]
        },
        searches=examples.searches(best["retrieval"]),
        attention=_attention(models, examples),
        titles=examples.titles(results.get("captions", {})),
        dates=dates,
        trends={title: plots.trend_plot(title, each, len(dates)) for title, each in lines.items()},
        earlier=earlier and _earlier(workspace, earlier, dataset),
    )


def _serving(workspace: Workspace, change: Change, scored: list[TrainedModel]) -> dict[str, Any]:
    """A model in use, and the best of the `scored` if that one has a higher score on validation data."""
    model = TrainedModel.get(workspace, change.version)
    best = next((each for each in scored if each.summary["task"] == change.task), model)
    is_ahead = model in scored and merit(best)[:2] > merit(model)[:2] and best.summary["validation"]
    ahead = {"name": best.summary["name"], "scores": list(map(validation_score, (best, model)))} if is_ahead else None
    return {**vars(change), "dataset": model.inputs["dataset"], "is_scored": model in scored, "ahead": ahead}


def _attention(models: list[ModelSummary], examples: Examples) -> dict[str, Any] | None:
    """The maps of the first model that has attention."""
    for model in models:
        if MODELS[name := model["name"]].attends:
            backbone = EncoderSpec.model_validate(model["encoders"][0])
            return {"model": name, "examples": examples.attention(name, backbone)}
    return None


def _stages(dataset: DatasetVersion) -> list[dict[str, Any]]:
    """The rows that went into each stage, and those that it lost, by reason."""
    lost: dict[str, Counter[str]] = {name: Counter() for name in ("Import and crawl", "Pairing", *STAGE_OF.values())}
    for reject in RejectTable(dataset).rows("reason", "id"):
        stage = STAGE_OF.get(reject["reason"], "Pairing" if reject["id"] else "Import and crawl")
        lost[stage][reject["reason"]] += 1
    stages, rows = [], dataset.summary["read"]
    for name, reasons in lost.items():
        stages.append({"name": name, "rows": rows, "kept": rows - reasons.total(), "lost": reasons.most_common()})
        rows -= reasons.total()
    return stages


def _results(workspace: Workspace, evaluation: Evaluation, model: TrainedModel) -> dict[str, Any]:
    """By each test recipe's id, the rank that a model gave it or the title that it wrote."""
    scores = (ModelScores.get(workspace, key) for key in evaluation.inputs["scores"])
    found = read_json(next(each for each in scores if each.inputs["model"] == model.key).path / SCORES)
    result = found["results"].get(model.summary["name"], {})
    return dict(zip(found["gallery"], result.get("ranks") or result.get("titles", ()), strict=False))


def _earlier(workspace: Workspace, evaluation: Evaluation, later: DatasetVersion) -> dict[str, Any]:
    dataset = DatasetVersion.get(workspace, evaluation.inputs["dataset"])
    return {
        "dataset": {**dataset.summary, "key": dataset.key},
        "metrics": read_json(evaluation.path / "metrics.json"),
        "diff": compare(dataset, later),
    }
