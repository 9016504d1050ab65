"""Gather what the report of a run shows."""

from collections import Counter
from typing import Any

from pipelines.dataset.gate.stage import page_path, read_verdict
from pipelines.dataset.schema import RejectTable
from pipelines.models.evaluate import SCORES
from pipelines.reporting import plots
from pipelines.reporting.examples import Examples
from pipelines.reporting.pages import render
from pipelines.store.files import read_json
from pipelines.store.kinds import DatasetVersion, Evaluation, ModelScores, ModelSummary, TrainedModel, VocabularyVersion
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.schema import VocabularyTable
from training.options import EncoderSpec
from training.registry import MODELS

ENTRIES_SHOWN = 15


def render_report(workspace: Workspace, evaluation: Evaluation, earlier: Evaluation | None) -> str:
    dataset = DatasetVersion.get(workspace, evaluation.inputs["dataset"])
    vocabulary = VocabularyVersion.get(workspace, dataset.inputs["vocabulary"])
    entries = sorted(VocabularyTable(dataset).rows(), key=lambda entry: -entry["recipes"])
    models = [TrainedModel.get(workspace, key).summary for key in evaluation.inputs["models"]]
    metrics = read_json(evaluation.path / "metrics.json")
    best = {task: _best_on_validation(models, task) for task in ("retrieval", "captions")}
    examples = Examples(workspace.root, dataset, read_json(evaluation.path / "examples.json")["examples"])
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
        recall_plot=plots.recall_plot(metrics["retrieval"]) if metrics["retrieval"] else None,
        curves={
            model["name"]: plots.learning_plot(model["name"], model["curve"])
            for model in sorted(models, key=lambda model: model["name"])
            if model["curve"]
        },
        searches=examples.searches(best["retrieval"]),
        attention=_attention(models, examples),
        titles=examples.titles(_titles(workspace, evaluation, best["captions"])),
        earlier=earlier and _earlier(workspace, earlier),
    )


def _best_on_validation(models: list[ModelSummary], task: str) -> str:
    """By the order that promotion goes by."""

    def merit(model: dict[str, Any]) -> tuple[bool, float, int]:
        return (
            bool(model["encoders"]),
            model["validation"].get(model["criterion"], 0),
            list(MODELS).index(model["name"]),
        )

    return str(max((model for model in models if model["task"] == task), key=merit, default={}).get("name", ""))


def _attention(models: list[ModelSummary], examples: Examples) -> dict[str, Any] | None:
    """The maps of the best model that has attention."""
    attending = {model["name"]: model for model in models if MODELS[model["name"]].attends}
    if not attending:
        return None
    name = _best_on_validation(list(attending.values()), "retrieval")
    backbone = EncoderSpec.model_validate(attending[name]["encoders"][0])
    return {"model": name, "examples": examples.attention(name, backbone)}


def _stages(dataset: DatasetVersion) -> list[dict[str, Any]]:
    """The rows that went into each stage, and those that it lost, by reason."""
    lost: dict[str, Counter[str]] = {"Import and crawl": Counter(), "Pairing": Counter(), "Splitting": Counter()}
    for reject in RejectTable(dataset).rows("reason", "id"):
        stage = "Splitting" if reject["reason"] == "split_leak" else "Pairing" if reject["id"] else "Import and crawl"
        lost[stage][reject["reason"]] += 1
    stages, rows = [], dataset.summary["read"]
    for name, reasons in lost.items():
        stages.append({"name": name, "rows": rows, "kept": rows - reasons.total(), "lost": reasons.most_common()})
        rows -= reasons.total()
    return stages


def _titles(workspace: Workspace, evaluation: Evaluation, model: str) -> dict[str, str]:
    """What a model wrote for each test recipe."""
    for key in evaluation.inputs["scores"]:
        scores = ModelScores.get(workspace, key)
        if scores.summary["name"] == model and (found := read_json(scores.path / SCORES))["results"]:
            return dict(zip(found["gallery"], found["results"][model]["titles"], strict=True))
    return {}


def _earlier(workspace: Workspace, evaluation: Evaluation) -> dict[str, Any]:
    dataset = DatasetVersion.get(workspace, evaluation.inputs["dataset"])
    return {"dataset": {**dataset.summary, "key": dataset.key}, "metrics": read_json(evaluation.path / "metrics.json")}
