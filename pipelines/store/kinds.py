"""Every kind of stored output, each after its parents. `verify`, `gc`, `forget`, `status` and the manual read this."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from pipelines.store.artifacts import Artifact, Retention
from pipelines.store.workspace import Workspace
from pipelines.wording import describe_counts

Scores = Mapping[str, float]


class Named(TypedDict):
    name: str


class VocabularySummary(TypedDict):
    size: int
    raw_names: int
    coverage: float
    to_review: int


class VocabularyVersion(Artifact[VocabularySummary]):
    """The canonical names, how lines are matched to them, and what a curator should review."""

    folder = "vocabularies"
    retention = Retention.INPUT
    role = "vocabulary"
    absent = "There is no vocabulary yet. Run `dishlens vocab build`."

    def describe(self) -> str:
        text = "The vocabulary has {size:,} entries, which cover {coverage:.1%} of the lines; {to_review:,} to review."
        return text.format(**self.summary)


class DatasetSummary(TypedDict):
    read: int
    recipes: int
    rows: int
    rejected: dict[str, int]
    sources: dict[str, int]
    splits: dict[str, int]
    rows_with_copies: int
    vocabulary_size: int


class DatasetVersion(Artifact[DatasetSummary]):
    """Published versions of the dataset."""

    folder = "datasets"
    parents = {"vocabulary": VocabularyVersion}
    retention = Retention.INPUT
    role = "dataset"
    absent = "The workspace has no dataset yet. Run `dishlens import PATH`, then `dishlens build`."

    def describe(self) -> str:
        splits, rejected = describe_counts(self.summary["splits"]), describe_counts(self.summary["rejected"])
        return f"The dataset {self.key} has {self.summary['rows']:,} recipes ({splits}). Rejected: {rejected}."


class CandidateVersion(DatasetVersion):
    """Versions that have not passed the gate."""

    folder = "candidates"


class BackboneSummary(Named, total=False):
    photos: dict[str, int]
    held_out_split: str
    categories_from_titles: int
    scores: dict[str, Any]
    curve: list[Any]


class BackboneVersion(Artifact[BackboneSummary]):
    """Fine-tuned backbones."""

    folder = "backbones"
    parents = {"dataset": DatasetVersion}
    retention = Retention.INPUT


class EncoderWeights(Artifact[Named]):
    """The weights of photo and text encoders, downloaded once."""

    folder = "encoders"
    parents = {"weights": BackboneVersion}
    retention = Retention.INPUT


class ShardSummary(TypedDict):
    rows: int
    computed_on: NotRequired[str | None]  # The device and precision


class FeatureShard(Artifact[ShardSummary]):
    """The vectors of photos and texts, in a folder for each encoder."""

    folder = "features/*"
    parents = {"encoder": EncoderWeights}
    retention = Retention.BY_ITEM


class AuditSummary(TypedDict):
    rows: int
    suspects: int
    flags: dict[str, int]


class Audit(Artifact[AuditSummary]):
    """A dataset's suspect rows, worst first."""

    folder = "audits"
    parents = {"dataset": DatasetVersion, "encoders": EncoderWeights}
    role = "audit"
    absent = "The dataset has not been audited yet. Run `dishlens audit`."


class ScoresSummary(Named):
    task: str


class ModelSummary(ScoresSummary):
    pairs: dict[str, int]
    criterion: str
    validation: Scores
    perplexity: Scores
    curve: list[Any]
    started_from: str | None
    encoders: list[dict[str, Any]]
    vocabulary: str


class TrainedModel(Artifact[ModelSummary]):
    """Models' weights, each with its vocabulary."""

    folder = "models"
    parents = {"dataset": DatasetVersion, "encoders": EncoderWeights}
    retention = Retention.INPUT

    def describe(self) -> str:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in self.summary["validation"].items()) or "no data"
        pairs = describe_counts(self.summary["pairs"])
        return f"{self.summary['name']} ({self.key}). Pairs: {pairs}. Validation: {scores}."


class SearchIndex(Artifact[Mapping[str, int]]):
    """Recipes' vectors, ready for a search."""

    folder = "indexes"
    parents = {"model": TrainedModel, "gallery": DatasetVersion}
    retention = Retention.CACHE

    def describe(self) -> str:
        return f"The search index has {self.summary['recipes']:,} recipes."


class ValidationScores(Artifact[Scores]):
    """A model's score on each pair of a `val` split, for a promotion."""

    folder = "validations"
    parents = {"dataset": DatasetVersion, "model": TrainedModel}
    retention = Retention.CACHE


class ModelScores(Artifact[ScoresSummary]):
    """One model's results on a test split."""

    folder = "scores"
    parents = {"dataset": DatasetVersion, "model": TrainedModel}


class Evaluation(Artifact[Mapping[str, list[str]]]):
    """`metrics.json` and examples, for several models."""

    folder = "evaluations"
    parents = {"dataset": DatasetVersion, "models": TrainedModel, "scores": ModelScores}
    role = "evaluation"
    absent = "No model has been evaluated yet. Run `dishlens run`, or `dishlens evaluate`."

    def describe(self) -> str:
        names = ", ".join(name for names in self.summary.values() for name in names) or "no model"
        return f"Scored {names} on the test split: {self.path / 'metrics.json'}"


class Report(Artifact[Mapping[str, Any]]):
    """An evaluation as one HTML page."""

    folder = "reports"
    parents = {"evaluation": Evaluation, "earlier": Evaluation}
    role = "report"

    @property
    def page(self) -> Path:
        return self.path / "report.html"

    def describe(self) -> str:
        return f"The report is {self.page}"

    def outputs(self, workspace: Workspace) -> dict[str, Path]:
        evaluation = Evaluation.get(workspace, self.inputs["evaluation"])
        dataset = DatasetVersion.get(workspace, evaluation.inputs["dataset"])
        return {"dataset": dataset.path, "metrics": evaluation.path / "metrics.json", "report": self.page}


class TrialSummary(TypedDict, total=False):
    merit: float | None
    validation: Scores
    failure: str


class TuningTrial(Artifact[TrialSummary]):
    """The validation score of one draw of `tune`."""

    folder = "draws"
    retention = Retention.PERMANENT


class TuningSummary(Named):
    winner: dict[str, Any]
    trials: list[dict[str, Any]]


class TuningResult(Artifact[TuningSummary]):
    """The winner of a `tune`, with its rivals."""

    folder = "searches"
    retention = Retention.PERMANENT


class StudyTrial(Artifact[Mapping[str, Any]]):
    """One measurement of an `experiment`."""

    folder = "trials"
    retention = Retention.PERMANENT


class StudySummary(Named):
    finding: str


class StudyResult(Artifact[StudySummary]):
    """An `experiment`'s report and results."""

    folder = "studies"
    retention = Retention.PERMANENT
