"""Import a table of recipes and its photos, a folder or a zip file of them, or saved pages, into the raw data."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.ingest.counts import IngestCounts
from pipelines.ingest.exported import holds_export, import_export
from pipelines.ingest.identity.sources import choose_source, listed_source, record_input, warn_of_doubles
from pipelines.ingest.saved_pages import holds_saved_pages
from pipelines.ingest.tables.archives import is_archive, unpacked
from pipelines.ingest.tables.details import DETAIL_NAMES
from pipelines.ingest.tables.folders import Collection, find_collection
from pipelines.ingest.tables.importer import ImportOptions, TableImport, form_of_entry
from pipelines.ingest.tables.recipes import USUAL_NAMES
from pipelines.ingest.upgrade import upgrade_sources
from pipelines.store import notices, raw
from pipelines.store.files import digest_of, read_json, state_of_files, write_json
from pipelines.store.forms import Form
from pipelines.store.raw import RawSource
from pipelines.store.recipes import RawRecipe
from pipelines.store.workspace import Workspace

__all__ = ["ImportOptions", "import_path", "opened", "source_for"]

REVISION = 4
ROWS_SAMPLED = 200

log = logging.getLogger(__name__)


def import_path(workspace: Workspace, path: Path, options: ImportOptions | None = None) -> IngestCounts:
    """A table, with all its shards, goes in whole or not at all."""
    options = options or ImportOptions()
    try:
        counts = _import(workspace, path, options)
    except DishlensError as error:
        if name := options.source or listed_source(workspace, path):
            notices.record_collection(workspace, name, str(error))
        raise
    notices.record_collection(workspace, counts.source)
    return counts


def _import(workspace: Workspace, path: Path, options: ImportOptions) -> IngestCounts:
    with opened(workspace, path, options) as content:
        upgrade_sources(workspace)
        if holds_export(content):
            return import_export(workspace, content, options.source, options.replace)
        if holds_saved_pages(content):
            from pipelines.ingest.saved_pages.importer import import_pages

            return import_pages(workspace, content, options.source)
        collection = find_collection(content, options.columns, options.encoding)
        given = collection.path if content == path else path
        with raw.writing(workspace, source_for(workspace, given, collection, options)) as source:
            is_new = not source.count()
            counts = _import_collection(workspace, source, collection, options)
            record_input(workspace, source, given)
            if is_new and not options.source:
                warn_of_doubles(workspace, source, given)
    if counts.absent:
        message = "The source has %s recipes that are not in %s, and they stay. To drop them, run `%s`."
        log.warning(message, f"{counts.absent:,}", path, _command_to_replace(path, options))
    return counts


@contextmanager
def opened(workspace: Workspace, path: Path, options: ImportOptions) -> Iterator[Path]:
    """The path itself, or a zip file's content."""
    if not path.exists():
        raise DishlensError(f"There is no file or folder {path}. Check the path.")
    if not is_archive(path):
        yield path
        return
    workspace.require_writable()
    with workspace.in_use(), unpacked(workspace, path, options.encoding) as folder:
        inside = list(folder.iterdir())
        yield inside[0] if len(inside) == 1 and holds_export(inside[0]) else folder


def source_for(workspace: Workspace, given: Path, collection: Collection, options: ImportOptions) -> str:
    def sample() -> list[Form]:
        entries = islice(options.reader(collection, "").entries(), ROWS_SAMPLED)
        return [form_of_entry(each.result, each) for each in entries if isinstance(each.result, RawRecipe)]

    return options.source or choose_source(workspace, given, collection.source_name, sample)


def _command_to_replace(path: Path, options: ImportOptions) -> str:
    named = {"--source": options.source, "--encoding": options.encoding}
    words = [word for flag, value in named.items() if value for word in (flag, value)]
    words += [word for pair in options.columns.items() for word in ("--column", "=".join(pair))]
    return shlex.join(
        ["dishlens", "import", str(path), *words, *["--allow-outside"] * options.allow_outside, "--replace"]
    )


def _import_collection(
    workspace: Workspace, source: RawSource, collection: Collection, options: ImportOptions
) -> IngestCounts:
    """A receipt of the last import spares reading every photo again while neither files nor source have changed."""
    path = workspace.root / "cache" / "imports" / f"{digest_of([source.name, collection.name])}.json"
    tables = list(map(str, collection.files))

    def state(files: list[str]) -> str:
        basis = [str(workspace.root), tables, asdict(options), source.version()]
        return digest_of([REVISION, USUAL_NAMES, DETAIL_NAMES, basis, state_of_files(files)])

    with suppress(DishlensError, OSError, KeyError):  # A receipt that is lost or damaged is written again.
        if (receipt := read_json(path))["state"] == state(receipt["files"]):
            problems = Counter(receipt["rejected"]), Counter(receipt["photo_problems"])
            return IngestCounts(source.name, Counter(unchanged=receipt["recipes"]), *problems, absent=receipt["absent"])
    before = state_of_files(tables)
    counts = (job := TableImport(workspace, source, collection, options)).run()
    if job.is_repeatable and state_of_files(tables) == before:
        found = {"rejected": counts.rejected, "photo_problems": counts.photo_problems, "absent": counts.absent}
        files = job.files_used
        write_json(path, {"state": state(files), "recipes": counts.changes.total(), **found, "files": files})
    return counts
