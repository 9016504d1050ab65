"""The stages in order, for one process. The DAGs call the same stages, one per task."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.dataset.build import build as build
from pipelines.models.evaluate import evaluate
from pipelines.models.feature_plan import extract_features
from pipelines.models.promote import promote_best
from pipelines.models.train import train_model
from pipelines.models.tune import choose_winners
from pipelines.reporting.stage import PAGE, write_report
from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact
from pipelines.store.workspace import Workspace


def retrain(workspace: Workspace, dataset_key: str, models: Sequence[str]) -> Artifact:
    """Train, evaluate and promote the models, and give their report."""
    with workspace.in_use():
        extract_features(workspace, dataset_key, models)
        choose_winners(workspace, dataset_key, models)
        keys = [train_model(workspace, dataset_key, name).key for name in models]
        report = write_report(workspace, evaluate(workspace, dataset_key, keys).key)
        promote_best(workspace, keys)
    return report


def outputs(workspace: Workspace, report: Artifact) -> dict[str, Path]:
    """The paths of a report, and of the dataset and the metrics that it is about."""
    evaluation = artifacts.get(workspace, "evaluations", report.inputs["evaluation"])
    dataset = artifacts.get(workspace, "datasets", evaluation.inputs["dataset"])
    return {"dataset": dataset.path, "metrics": evaluation.path / "metrics.json", "report": report.path / PAGE}
