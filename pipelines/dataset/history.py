"""A few figures of every published version. They outlast the version, and hold nothing of any recipe."""

import json
from typing import Any

import pyarrow as pa

from pipelines.store.kinds import DatasetVersion, VocabularyVersion
from pipelines.store.ledger import open_ledger, read_ledger
from pipelines.store.tables import TEXT, Column, Table
from pipelines.store.workspace import Workspace

LEDGER = "versions"


class VersionLedger(Table):
    version = Column[str](TEXT, "The dataset's key.")
    when = Column[str](TEXT, "When it was built, in UTC.")
    recipes = Column[int](pa.int64(), "Its rows.")
    rejects = Column[int](pa.int64(), "The rows that it rejected.")
    coverage = Column[float | None](pa.float64(), "Its vocabulary's coverage.", nullable=True)
    decay = Column[str](TEXT, "JSON: its sources' figures as shares of the gate's baseline.")


def record_version(workspace: Workspace, dataset: DatasetVersion, decay: dict[str, float]) -> None:
    with open_ledger(workspace, LEDGER, VersionLedger.schema) as ledger:
        recorded = ledger.read(["version"])["version"].to_pylist()
        if recorded[-1:] != [dataset.key]:
            earlier = [] if recorded else [each for each in DatasetVersion.history(workspace) if each != dataset]
            ledger.append([*(_row(workspace, each, {}) for each in earlier), _row(workspace, dataset, decay)])


def published(workspace: Workspace) -> list[dict[str, Any]]:
    """Oldest first."""
    return list(read_ledger(workspace, LEDGER, VersionLedger.schema).to_pylist())


def decay_of(workspace: Workspace, dataset: DatasetVersion) -> dict[str, float]:
    """What a takedown left is in no row, and goes on from the version that it was cut from."""
    rows = published(workspace)
    rows = [row for row in rows if row["version"] == dataset.key] or rows
    return dict(json.loads(rows[-1]["decay"])) if rows else {}


def _row(workspace: Workspace, dataset: DatasetVersion, decay: dict[str, float]) -> dict[str, object]:
    vocabulary = VocabularyVersion.find(workspace, dataset.inputs["vocabulary"])
    return {
        "version": dataset.key,
        "when": dataset.created,
        "recipes": dataset.summary["rows"],
        "rejects": sum(dataset.summary["rejected"].values()),
        "coverage": vocabulary.summary["coverage"] if vocabulary else None,
        "decay": json.dumps(decay),
    }
