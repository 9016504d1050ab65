"""The stages in order, for one process. The DAGs call the same stages, one per task."""

from collections.abc import Sequence
from pathlib import Path

from pipelines import artifacts
from pipelines.artifacts import Artifact
from pipelines.stages.dataset import build_dataset
from pipelines.stages.evaluate import evaluate
from pipelines.stages.features import extract_features
from pipelines.stages.gate import publish
from pipelines.stages.promote import promote_best
from pipelines.stages.report import PAGE, write_report
from pipelines.stages.train import train_model
from pipelines.stages.tune import choose_winners
from pipelines.stages.vocabulary import build_vocabulary
from pipelines.workspace import Workspace


def build(workspace: Workspace) -> Artifact:
    """Bring the vocabulary and the dataset up to date, and publish the dataset if the gate passes it."""
    with workspace.lock("build"):
        return publish(workspace, build_dataset(workspace, build_vocabulary(workspace).key).key)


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
