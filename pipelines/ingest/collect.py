"""Refresh a source that dishlens.toml lists, by a crawl or an import."""

from pipelines.ingest.counts import IngestCounts
from pipelines.ingest.crawl import crawl
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.workspace import Workspace

SHARE_OF_TIMEOUT = 0.9  # A crawl stops before its task would be stopped.


def collect(workspace: Workspace, name: str, limit: int | None = None) -> IngestCounts:
    """`limit` is for a crawl. A table goes in whole, as a part of it would replace the rest."""
    source = workspace.settings.sources[name]
    if source.path is None:
        most = SHARE_OF_TIMEOUT * 60 * workspace.settings.airflow.timeout_hours
        return crawl(workspace, name, limit=limit, minutes=min(source.minutes or most, most))

    options = ImportOptions(name, source.columns, source.encoding, source.allow_outside, replace=True)
    return import_path(workspace, source.location(workspace.root), options)
