"""All that is known of one recipe, and the rows that did not become recipes."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pipelines.dataset import exclusions
from pipelines.dataset.catalog import catalog_of
from pipelines.dataset.schema import RejectTable
from pipelines.store import raw
from pipelines.store.kinds import DatasetVersion, VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.stage import load_vocabulary

COPIES_SHOWN = 24

_vocabulary = lru_cache(maxsize=1)(load_vocabulary)


@dataclass(frozen=True)
class Inspection:
    row: dict[str, Any]
    lines: list[tuple[str, list[str]]]  # Each with its canonical names
    origin: str | None  # None once the source has dropped the recipe
    copies: list[dict[str, Any]]
    copy_count: int
    journal: list[exclusions.JournalEntry]


def inspect(workspace: Workspace, dataset: DatasetVersion, recipe_id: str) -> Inspection | None:
    catalog = catalog_of(dataset)
    if not len(places := catalog.rows_with("id", [recipe_id])):
        return None
    row = catalog.table.row(int(places[0]))
    vocabulary = _vocabulary(VocabularyVersion.get(workspace, dataset.inputs["vocabulary"]).path)
    copies = np.setdiff1d(catalog.rows_with("group", [row["group"]]), places)
    return Inspection(
        row=row,
        lines=[(line, vocabulary.normalize(line)) for line in row["ingredient_lines"]],
        origin=_origin(workspace, row["source"], row["key"]),
        copies=catalog.cards(copies[:COPIES_SHOWN]),
        copy_count=len(copies),
        journal=[entry for entry in exclusions.journal(workspace) if entry.id == recipe_id],
    )


def _origin(workspace: Workspace, source: str, key: str) -> str | None:
    if not (path := raw.file_of(workspace, source)).exists():
        return None
    with closing(raw.RawSource(path)) as stored:
        return recipe.origin if (recipe := stored.get(key)) else None


class Rejects:
    """A version's rejects with one reason, by default the commonest. A slice of it is a list of rows."""

    def __init__(self, dataset: DatasetVersion, reason: str = "") -> None:
        self.counts = dict(Counter(dataset.summary["rejected"]).most_common())
        self.reason = reason or next(iter(self.counts), "")
        self._rows = RejectTable(dataset).arrow().filter(pc.field("reason") == self.reason)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, part: slice) -> list[dict[str, Any]]:
        return list(self._rows[part].to_pylist())
