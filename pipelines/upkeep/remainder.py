"""A dataset version less a takedown's rows.

It is cut from the last good version, not built from raw data: that may hold a bad crawl, which the gate has stopped.
"""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.models.files import VOCABULARY_FILES
from pipelines.store import artifacts
from pipelines.store.artifacts import ArtifactT, Spec
from pipelines.store.files import digest_of, read_json, write_json
from pipelines.store.kinds import DatasetVersion, VocabularySummary, VocabularyVersion
from pipelines.store.recipes import SPLITS
from pipelines.store.tables import ROWS_PER_GROUP
from pipelines.store.workspace import Workspace
from pipelines.upkeep.subjects import Subject
from pipelines.vocabulary.schema import MentionTable, VocabularyTable
from pipelines.vocabulary.stage import REVIEW_FILE


def cut_dataset(workspace: Workspace, dataset: DatasetVersion, subject: Subject) -> DatasetVersion:
    vocabulary = _without_examples(workspace, dataset, subject)

    def write(folder: Path) -> dict[str, Any]:
        shutil.copyfile(dataset.path / VocabularyTable.file, folder / VocabularyTable.file)
        for name in (RecipeTable.file, RejectTable.file):
            with (
                pq.ParquetFile(dataset.path / name) as file,
                pq.ParquetWriter(folder / name, file.schema_arrow, compression="zstd") as writer,
            ):
                for batch in file.iter_batches(ROWS_PER_GROUP):
                    table = pa.Table.from_batches([batch])
                    writer.write_table(table.filter(pc.invert(subject.rows_in(table))))
        return {**dataset.summary, **_counts(DatasetVersion(folder))}

    spec = _spec_after(dataset, subject)
    spec = replace(spec, inputs={**spec.inputs, "vocabulary": vocabulary.key})
    return artifacts.ensure(workspace, spec, write, libraries=("pyarrow",))


def _counts(dataset: DatasetVersion) -> dict[str, Any]:
    recipes, rejects = RecipeTable(dataset), RejectTable(dataset)
    splits, rejected = Counter(recipes.split), Counter(rejects.reason)
    return {
        "read": splits.total() + rejected.total(),
        "recipes": splits.total() + sum(map(bool, rejects.id)),
        "rows": splits.total(),
        "rejected": dict(rejected.most_common()),
        "sources": dict(Counter(recipes.source)),
        "splits": {split: splits[split] for split in SPLITS},
        "rows_with_copies": sum(size for size in Counter(recipes.group).values() if size > 1),
    }


def _without_examples(workspace: Workspace, dataset: DatasetVersion, subject: Subject) -> VocabularyVersion:
    """The dataset's vocabulary, with the same bits, and no line of any recipe."""
    vocabulary = VocabularyVersion.get(workspace, dataset.inputs["vocabulary"])

    def write(folder: Path) -> VocabularySummary:
        for name in VOCABULARY_FILES:
            shutil.copyfile(vocabulary.path / name, folder / name)
        write_json(folder / REVIEW_FILE, _emptied(read_json(vocabulary.path / REVIEW_FILE)))
        MentionTable(folder).write(map(_emptied, MentionTable(vocabulary).rows()))
        return vocabulary.summary

    return artifacts.ensure(workspace, _spec_after(vocabulary, subject), write)


def _emptied(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: [] if name.endswith("examples") else _emptied(each) for name, each in value.items()}
    return list(map(_emptied, value)) if isinstance(value, list) else value


def _spec_after(artifact: ArtifactT, subject: Subject) -> Spec[ArtifactT]:
    inputs = {**artifact.inputs, "takedown": digest_of([artifact.key, sorted(subject.marks)])}
    return Spec(type(artifact), artifact.manifest["revision"], inputs, artifact.settings)
