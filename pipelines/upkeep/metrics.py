"""A workspace's state, in Prometheus' text format."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pipelines.errors import DishlensError
from pipelines.store.kinds import DatasetVersion, TrainedModel, VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep import health
from training.registry import TASKS


def exposition(workspace: Workspace) -> bytes:
    return generate_latest(_WorkspaceCollector(workspace))


class _WorkspaceCollector(Collector):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def collect(self) -> Iterator[Metric]:
        problems, collected = self._health()
        counts = {(kind,): problems[kind] for kind in get_args(health.Kind)}
        yield _gauge("problems", "What `status --check` fails for.", ["kind"], counts)
        yield _gauge("source_collected_timestamp_seconds", "A source's last success, or 0.", ["source"], collected)
        if dataset := DatasetVersion.current(self._workspace):
            yield from self._of_dataset(dataset)
        models = {task: model for task in TASKS if (model := TrainedModel.current(self._workspace, task))}
        trained = {(task, m.summary["name"], m.key): _seconds(m.created) for task, m in models.items()}
        yield _gauge("model_timestamp_seconds", "When the model in use was made.", ["task", "name", "version"], trained)
        scores = {(task, name): value for task, m in models.items() for name, value in m.summary["validation"].items()}
        yield _gauge("model_validation_score", "Its scores on validation data.", ["task", "metric"], scores)

    def _health(self) -> tuple[Counter[str], dict[tuple[str, ...], float]]:
        """A workspace that cannot be read is a problem to report, and no reason to fail the scrape."""
        kind = "settings"
        try:
            sources = self._workspace.settings.sources
            kind = "damaged"
            times = {name: health.collected_at(self._workspace, name) for name in sources}
            problems = Counter[str](problem.kind for problem in health.find_problems(self._workspace))
        except DishlensError:
            return Counter([kind]), {}
        return problems, {(name,): when.timestamp() if when else 0 for name, when in times.items()}

    def _of_dataset(self, dataset: DatasetVersion) -> Iterator[Metric]:
        summary, built = dataset.summary, {(dataset.key,): _seconds(dataset.created)}
        rejected = {(reason,): count for reason, count in summary["rejected"].items()}
        yield _gauge("dataset_timestamp_seconds", "When the current version was built.", ["version"], built)
        yield _gauge("dataset_rows", "Its rows.", ["source"], {(name,): n for name, n in summary["sources"].items()})
        yield _gauge("dataset_rejects", "Its rejects.", ["reason"], rejected)
        if vocabulary := VocabularyVersion.find(self._workspace, dataset.inputs["vocabulary"]):
            coverage = {(): vocabulary.summary["coverage"]}
            yield _gauge("vocabulary_coverage_ratio", "The share of ingredient lines with a bit.", [], coverage)


def _gauge(name: str, meaning: str, labels: list[str], values: Mapping) -> Metric:
    family = GaugeMetricFamily(f"dishlens_{name}", meaning, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
