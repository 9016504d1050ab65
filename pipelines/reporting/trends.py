"""How rows, rejects, coverage and scores have moved from version to version."""

import pyarrow as pa

from pipelines.dataset.history import published
from pipelines.store.files import read_json
from pipelines.store.kinds import Evaluation
from pipelines.store.ledger import open_ledger, read_ledger
from pipelines.store.tables import TEXT, Column, Table
from pipelines.store.workspace import Workspace

LEDGER = "scores"
SCORES = {"retrieval": ("mrr", "Test MRR"), "captions": ("cider_d", "Test CIDEr-D")}
FIGURES = {"recipes": "Rows", "rejects": "Rejects", "coverage": "Coverage"}

Lines = dict[str, dict[int, float]]  # For each line of a plot, its value at each version's number


class ScoreLedger(Table):
    version = Column[str](TEXT, "The dataset's key.")
    task = Column[str](TEXT, "What the model is for.")
    model = Column[str](TEXT, "Its name.")
    score = Column[float](pa.float64(), "Its MRR or CIDEr-D on that version's test split.")


def record_scores(workspace: Workspace) -> None:
    """Those of every stored evaluation, so that they outlast it."""
    scores: dict[tuple[str, str, str], float] = {}
    for evaluation in Evaluation.history(workspace):
        metrics = read_json(evaluation.path / "metrics.json")
        for task, (key, _) in SCORES.items():
            own = {name: each[key] for name, each in metrics[task].items() if not name.endswith(":shuffled")}
            scores |= {(evaluation.inputs["dataset"], task, name): score for name, score in own.items()}
    with open_ledger(workspace, LEDGER, ScoreLedger.schema) as ledger:
        known = {(row["version"], row["task"], row["model"]): row["score"] for row in ledger.read().to_pylist()}
        new = ((*key, score) for key, score in scores.items() if known.get(key) != score)
        ledger.append([dict(zip(ScoreLedger.schema.names, row, strict=True)) for row in new])


def trends(workspace: Workspace, dataset_key: str) -> tuple[list[str], dict[str, Lines]]:
    """The date of each version up to this one, and the lines of each plot. One version makes no trend."""
    versions = published(workspace)
    keys = [row["version"] for row in versions]
    while keys and keys[-1] != dataset_key:
        keys.pop()
    if len(keys) < 2:
        return [], {}
    numbered = list(enumerate(versions[: len(keys)], start=1))
    plots = {
        title: {"": {number: row[name] for number, row in numbered if row[name] is not None}}
        for name, title in FIGURES.items()
    }
    for row in read_ledger(workspace, LEDGER, ScoreLedger.schema).to_pylist():
        if points := {number: row["score"] for number, each in numbered if each["version"] == row["version"]}:
            plots.setdefault(SCORES[row["task"]][1], {}).setdefault(row["model"], {}).update(points)
    return [row["when"][:10] for _, row in numbered], plots
