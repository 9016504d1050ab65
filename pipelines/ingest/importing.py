"""Import a table of recipes and its photos, or saved pages, into the raw data."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.ingest.counts import IngestCounts
from pipelines.ingest.exported import holds_export, import_export
from pipelines.ingest.saved_pages import holds_saved_pages
from pipelines.ingest.tables.details import DETAIL_NAMES
from pipelines.ingest.tables.folders import TABLE_ENDING, find_table
from pipelines.ingest.tables.importer import ImportOptions, TableImport
from pipelines.ingest.tables.recipes import USUAL_NAMES, table_name
from pipelines.ingest.upgrade import upgrade_sources
from pipelines.store import raw
from pipelines.store.files import digest_of, read_json, state_of_files, write_json
from pipelines.store.raw import RawSource
from pipelines.store.workspace import Workspace

__all__ = ["ImportOptions", "import_path"]

REVISION = 3


def import_path(workspace: Workspace, path: Path, options: ImportOptions | None = None) -> IngestCounts:
    """Import a table, a folder that holds one, saved pages or an export. A table goes in whole or not at all."""
    options = options or ImportOptions()
    if not path.exists():
        raise DishlensError(f"There is no file or folder {path}. Check the path.")
    upgrade_sources(workspace)
    if holds_export(path):
        return import_export(workspace, path, options.source, options.replace)
    if holds_saved_pages(path):
        from pipelines.ingest.saved_pages.importer import import_pages

        return import_pages(workspace, path, options.source)
    table = (find_table(path, options.columns, options.encoding) if path.is_dir() else path).absolute()
    with raw.writing(workspace, options.source or TABLE_ENDING.sub("", table_name(table))) as source:
        return _import_table(workspace, source, table, options)


def _import_table(workspace: Workspace, source: RawSource, table: Path, options: ImportOptions) -> IngestCounts:
    """A receipt of the last import spares reading every photo again while neither files nor source have changed."""
    path = workspace.root / "cache" / "imports" / f"{digest_of([source.name, table_name(table)])}.json"

    def state(files: list[str]) -> str:
        basis = [str(workspace.root), str(table), asdict(options), source.version()]
        return digest_of([REVISION, USUAL_NAMES, DETAIL_NAMES, basis, state_of_files(files)])

    if path.exists() and (receipt := read_json(path))["state"] == state(receipt["files"]):
        changes = Counter(unchanged=receipt["recipes"])
        return IngestCounts(source.name, changes, Counter(receipt["rejected"]), Counter(receipt["photo_problems"]))
    before = state_of_files([str(table)])
    counts = (job := TableImport(workspace, source, table, options)).run()
    if job.is_repeatable and state_of_files([str(table)]) == before:
        problems = {"rejected": counts.rejected, "photo_problems": counts.photo_problems}
        files = job.files_used
        write_json(path, {"state": state(files), "recipes": counts.changes.total(), **problems, "files": files})
    return counts
