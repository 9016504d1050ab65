"""Refresh a source that dishlens.toml lists, by a crawl or an import."""

from pathlib import Path

from pipelines.ingest.counts import IngestCounts
from pipelines.ingest.crawl import crawl
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.workspace import Workspace


def collect(workspace: Workspace, name: str) -> IngestCounts:
    source = workspace.settings.sources[name]
    if source.path is None:
        return crawl(workspace, name)

    options = ImportOptions(name, source.columns, source.encoding, source.allow_outside, replace=True)
    return import_path(workspace, workspace.root / Path(source.path).expanduser(), options)
