"""Crawl sites into the workspace's raw recipes."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from urllib.parse import quote

from crawlers.urls import host_of, site_of
from pipelines.ingest.counts import CrawlCounts, CrawlError, total
from pipelines.ingest.crawling.launch import Order, launch_all
from pipelines.ingest.crawling.rules import rules_for
from pipelines.ingest.crawling.targets import Target, find_targets
from pipelines.ingest.upgrade import upgrade_sources
from pipelines.store import notices
from pipelines.store.workspace import Workspace

SITES_AT_ONCE = 64  # Each has its source's files open.
ERRORS_SHOWN = 5

log = logging.getLogger(__name__)


def crawl(
    workspace: Workspace,
    *sources: str,
    sites: Sequence[str] = (),
    limit: int | None = None,
    base_url: str | None = None,
    minutes: float | None = None,
) -> CrawlCounts:
    """Fetch what is new or changed at sources: names under [sources], built-in ones, or URLs. `limit` is for each.

    A block, an outage or a changed layout raises CrawlError. What was collected until then is kept.
    """
    started, targets = time.time(), find_targets(workspace, sources, sites, base_url)
    upgrade_sources(workspace)
    if not workspace.settings.crawl.contact:
        log.warning("Sites cannot tell whom to contact. Set `contact` under [crawl] in dishlens.toml.")
    if len(targets) > SITES_AT_ONCE:  # So that a time budget does not go to the same ones each time
        targets.sort(key=lambda target: target.last_crawled(workspace))
    results: list[tuple[CrawlCounts, str | None]] = []
    for first in range(0, len(targets), SITES_AT_ONCE):
        if results and minutes and time.time() > started + 60 * minutes:
            log.info(
                "The time is up before the turn of %d sites. The next crawl starts with them.", len(targets) - first
            )
            break
        some = targets[first : first + SITES_AT_ONCE]
        with ExitStack() as locks:
            # The pace is kept within one process, so two that want one site take turns.
            for site in sorted({site_of(target.start) for target in some}):
                locks.enter_context(workspace.lock(f"site-{quote(site, safe='')[:200]}"))
            results += launch_all(workspace, [_order(workspace, each, limit, started, minutes) for each in some])
    for name, settings in workspace.settings.sources.items():
        if own := [error for target, (_, error) in zip(targets, results, strict=False) if target.settings is settings]:
            notices.record_collection(workspace, name, next(filter(None, own), None))
    counts = total([counts for counts, _ in results])
    if errors := [error for _, error in results if error]:
        more = [f"And {len(errors) - ERRORS_SHOWN:,} more sites failed."] * (len(errors) > ERRORS_SHOWN)
        raise CrawlError("\n".join([*errors[:ERRORS_SHOWN], *more]), counts)
    return counts


def _order(workspace: Workspace, target: Target, limit: int | None, started: float, minutes: float | None) -> Order:
    log.info("Crawling %s at %s", target.name, target.start)
    rules = rules_for(workspace, [host_of(target.start)], target.settings.delay)
    minutes = minutes or target.settings.minutes
    deadline = started + 60 * minutes if minutes else None
    return Order(target.name, target.source, rules, limit or target.settings.limit, deadline=deadline)
