"""A dataset version less a takedown's rows.

It is cut from the last good version, not built from raw data: that may hold a bad crawl, which the gate has stopped.
"""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipelines.dataset.lines import keep_lines
from pipelines.dataset.schema import LineTable, RecipeTable, RejectTable
from pipelines.dataset.stage import summarise
from pipelines.models.files import VOCABULARY_FILES
from pipelines.store import artifacts
from pipelines.store.artifacts import ArtifactT, Spec
from pipelines.store.files import digest_of, read_json, write_json
from pipelines.store.kinds import DatasetSummary, DatasetVersion, VocabularySummary, VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.subjects import Subject
from pipelines.vocabulary.schema import MentionTable, VocabularyTable
from pipelines.vocabulary.stage import REVIEW_FILE


def cut_dataset(workspace: Workspace, dataset: DatasetVersion, subject: Subject) -> DatasetVersion:
    vocabulary = _without_examples(workspace, dataset, subject)

    def write(folder: Path) -> DatasetSummary:
        column, values = subject.selection
        shutil.copyfile(VocabularyTable(dataset).path, VocabularyTable(folder).path)
        kept, rejected = (
            table(folder).write(row for row in table(dataset).rows() if row[column] not in values)
            for table in (RecipeTable, RejectTable)
        )
        if LineTable(dataset).path.exists():
            keep_lines(dataset.path, folder)
        recipes = kept + sum(map(bool, RejectTable(folder).id))
        return summarise(folder, kept + rejected, recipes, dataset.summary["vocabulary_size"])

    spec = _spec_after(dataset, subject)
    spec = replace(spec, inputs={**spec.inputs, "vocabulary": vocabulary.key})
    return artifacts.ensure(workspace, spec, write)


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
