"""Export a dataset version, or those of its recipes that fit a condition."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from pipelines.dataset import exclusions
from pipelines.dataset.query import matching_rows
from pipelines.dataset.versions import named_version
from pipelines.errors import DishlensError, UsageError
from pipelines.store.exports import CARD, SIZES
from pipelines.store.kinds import CandidateVersion, DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.export.card import data_card
from pipelines.upkeep.export.contents import Contents
from pipelines.upkeep.export.croissant import CROISSANT, croissant
from pipelines.upkeep.export.destination import displayed, writing_to
from pipelines.upkeep.export.formats import FORMATS
from pipelines.upkeep.export.vectors import photo_vectors
from pipelines.vocabulary.schema import VocabularyTable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExportOptions:
    version: str | None = None
    where: str | None = None
    features: bool = False
    format: str = "parquet"


@dataclass(frozen=True)
class Exported:
    path: str
    version: str
    rows: int
    splits: dict[str, int]
    format: str
    encoder: str | None


def export(workspace: Workspace, target: Path | str, options: ExportOptions | None = None) -> Exported:
    """Fill a new or empty folder, or such a place at a URL. The card comes last, and marks the export as whole."""
    options = options or ExportOptions()
    if (form := FORMATS.get(options.format.strip().lower())) is None:
        raise UsageError(f"There is no format {options.format!r}. --format takes {' or '.join(FORMATS)}.")
    workspace.require_writable()
    with workspace.in_use():
        contents = _choose(workspace, options)
        with writing_to(workspace, str(target)) as create:
            if options.features:
                contents.vectors = photo_vectors(workspace, contents.column("photo"))
            shards = {split: dict(form.write(create, contents, split)) for split in contents.splits}
            files = {
                SIZES: json.dumps({name: size for sizes in shards.values() for name, size in sizes.items()}).encode(),
                VocabularyTable.file: VocabularyTable(contents.dataset).path.read_bytes(),
                CROISSANT: json.dumps(croissant(contents, form), indent=2, ensure_ascii=False).encode(),
                CARD: data_card(contents, form, {split: len(sizes) for split, sizes in shards.items()}).encode(),
            }
            for name, data in files.items():
                with create(name) as file:
                    file.write(data)
    splits = {split: len(rows) for split, rows in contents.splits.items()}
    encoder = contents.vectors.encoder if contents.vectors else None
    return Exported(displayed(str(target)), contents.dataset.key, len(contents.places), splits, form.name, encoder)


def _choose(workspace: Workspace, options: ExportOptions) -> Contents:
    dataset: DatasetVersion = named_version(workspace, options.version)
    if isinstance(dataset, CandidateVersion):
        raise UsageError(f"Version {dataset.key} has not passed the gate. If it is sound, run `dishlens accept`.")
    if not dataset.summary["rows"]:
        raise DishlensError("The dataset has no rows, as no recipe has a title and a photo. Import some that do.")
    if not len(places := matching_rows(dataset, options.where)):
        raise DishlensError(f"No recipe fits {options.where}, so nothing was exported.")
    contents = Contents(workspace, dataset, places, options.where)
    if excluded := exclusions.in_force(workspace).keys() & contents.column("id"):
        log.warning("Excluded since this version was built, and still in it: %d. Run `dishlens build`.", len(excluded))
    return contents
