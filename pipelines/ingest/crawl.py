"""Crawl a site into the workspace's raw recipes."""

import logging
from urllib.parse import quote

from crawlers.urls import host_of, site_of
from pipelines.ingest.counts import CrawlCounts
from pipelines.ingest.crawling.launch import launch
from pipelines.ingest.crawling.rules import rules_for
from pipelines.ingest.crawling.targets import find_target
from pipelines.ingest.upgrade import upgrade_sources
from pipelines.store.workspace import Workspace

log = logging.getLogger(__name__)


def crawl(workspace: Workspace, source: str, *, limit: int | None = None, base_url: str | None = None) -> CrawlCounts:
    """Fetch what is new or changed at a source: a name under [sources], a built-in one, or a URL.

    A block, an outage or a changed layout raises CrawlError. What was collected until then is kept.
    """
    target = find_target(workspace, source, base_url)
    upgrade_sources(workspace)
    if not workspace.settings.crawl.contact:
        log.warning("Sites cannot tell whom to contact. Set `contact` under [crawl] in dishlens.toml.")
    start = target.source.mirror or target.source.url
    rules = rules_for(workspace, [host_of(start)], target.settings.delay)
    log.info("Crawling %s at %s", target.name, start)
    # The pace is kept within one crawl, so two sources on one site take turns.
    with workspace.lock(f"site-{quote(site_of(start), safe='')[:200]}"):
        return launch(workspace, target.name, target.source, rules, limit or target.settings.limit)
