"""Give the recipes of an earlier release today's fields, from the rows and pages that were kept with them."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime

from pipelines.progress import track
from pipelines.store import raw
from pipelines.store.files import digest_of
from pipelines.store.kinds import DatasetVersion
from pipelines.store.raw import RawSource
from pipelines.store.workspace import Workspace

log = logging.getLogger(__name__)


def upgrade_sources(workspace: Workspace) -> None:
    """Each source changes in one transaction, and only once."""
    with raw.snapshot(workspace) as snapshot:
        names = [source.name for source in snapshot.sources if source.is_outdated()]
    for name in names:
        with raw.writing(workspace, name) as source:
            if source.is_outdated():  # Another run may have had the lock first.
                _upgrade(workspace, source)


def _upgrade(workspace: Workspace, source: RawSource) -> None:
    if count := source.count():
        from pipelines.ingest.crawling.schema import was_crawled
        from pipelines.ingest.upgrade.pages import first_fetched, reread_pages
        from pipelines.ingest.upgrade.rows import reread_rows

        log.info("Reading times, servings and other fields from the stored data of %s, once", source.name)
        crawled = was_crawled(source.connection)
        times = _first_seen(workspace, source, first_fetched(source) if crawled else ())
        if crawled:
            reread_pages(workspace, source)
        for recipe in track(reread_rows(source), f"Rereading {source.name}", count):
            source.put(recipe)
        source.set_collected(times)
    source.mark_up_to_date()


def _first_seen(workspace: Workspace, source: RawSource, fetched: Iterable[tuple[str, float]]) -> dict[str, str]:
    """No time was recorded, so a recipe's earliest trace stands for it: a response, a dataset, or the file itself."""
    from pipelines.store.tables import read_table  # A crawl needs pyarrow for nothing else.

    keys = {digest_of([source.name, key]): key for key in source.keys()}  # noqa: SIM118
    times = dict.fromkeys(keys.values(), _as_time(source.path.stat().st_mtime))
    for key, seconds in fetched:
        if key in times:
            times[key] = min(times[key], _as_time(seconds))
    for dataset in DatasetVersion.history(workspace):
        created = dataset.created
        for path in dataset.path.glob("re[cj]*.parquet"):  # Its recipes and its rejects
            for key in filter(None, map(keys.get, read_table(path, ["id"])["id"].to_pylist())):
                times[key] = min(times[key], created)
    return times


def _as_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
