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

from pipelines.models.files import VOCABULARY_FILES
from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact, Spec
from pipelines.store.files import digest_of, read_json, write_json
from pipelines.store.recipes import SPLITS
from pipelines.store.tables import ROWS_PER_GROUP, iter_rows, read_table, write_table
from pipelines.store.workspace import Workspace
from pipelines.upkeep.subjects import Subject
from pipelines.vocabulary.schema import MENTIONS
from pipelines.vocabulary.stage import MENTIONS_FILE, REVIEW_FILE


def cut_dataset(workspace: Workspace, dataset: Artifact, subject: Subject) -> Artifact:
    vocabulary = _without_examples(workspace, dataset, subject)

    def write(folder: Path) -> dict[str, Any]:
        shutil.copyfile(dataset.path / "vocabulary.parquet", folder / "vocabulary.parquet")
        for name in ("recipes.parquet", "rejects.parquet"):
            with (
                pq.ParquetFile(dataset.path / name) as file,
                pq.ParquetWriter(folder / name, file.schema_arrow, compression="zstd") as writer,
            ):
                for batch in file.iter_batches(ROWS_PER_GROUP):
                    table = pa.Table.from_batches([batch])
                    writer.write_table(table.filter(pc.invert(subject.rows_in(table))))
        return {**dataset.summary, **_counts(folder)}

    spec = _spec_after(dataset, subject)
    spec = replace(spec, inputs={**spec.inputs, "vocabulary": vocabulary.key})
    return artifacts.ensure(workspace, spec, write, libraries=("pyarrow",))


def _counts(folder: Path) -> dict[str, Any]:
    rows = read_table(folder / "recipes.parquet", ["source", "split", "group"]).to_pydict()
    rejects = read_table(folder / "rejects.parquet", ["reason", "id"]).to_pydict()
    return {
        "read": len(rows["split"]) + len(rejects["id"]),
        "recipes": len(rows["split"]) + len(list(filter(None, rejects["id"]))),
        "rows": len(rows["split"]),
        "rejected": dict(Counter(rejects["reason"]).most_common()),
        "sources": dict(Counter(rows["source"])),
        "splits": {split: rows["split"].count(split) for split in SPLITS},
        "rows_with_copies": sum(size for size in Counter(rows["group"]).values() if size > 1),
    }


def _without_examples(workspace: Workspace, dataset: Artifact, subject: Subject) -> Artifact:
    """The dataset's vocabulary, with the same bits, and no line of any recipe."""
    vocabulary = artifacts.get(workspace, "vocabularies", dataset.inputs["vocabulary"])

    def write(folder: Path) -> dict[str, Any]:
        for name in VOCABULARY_FILES:
            shutil.copyfile(vocabulary.path / name, folder / name)
        write_json(folder / REVIEW_FILE, _emptied(read_json(vocabulary.path / REVIEW_FILE)))
        write_table(folder / MENTIONS_FILE, map(_emptied, iter_rows(vocabulary.path / MENTIONS_FILE)), MENTIONS)
        return vocabulary.summary

    return artifacts.ensure(workspace, _spec_after(vocabulary, subject), write)


def _emptied(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: [] if name.endswith("examples") else _emptied(each) for name, each in value.items()}
    return list(map(_emptied, value)) if isinstance(value, list) else value


def _spec_after(artifact: Artifact, subject: Subject) -> Spec:
    manifest, takedown = artifact.manifest, digest_of([artifact.key, sorted(subject.marks)])
    return Spec(manifest["kind"], manifest["revision"], {**artifact.inputs, "takedown": takedown}, manifest["settings"])
