"""Fetch photos alone, by the crawler's rules: those that a table names, and those that saved pages lack."""

from collections import Counter
from collections.abc import Iterable
from ipaddress import ip_address

from crawlers.records import Kind, Link
from crawlers.sources import Source
from crawlers.sources.site import NO_SITE, Site
from crawlers.urls import host_of, web_url
from pipelines.ingest.counts import CrawlCounts
from pipelines.ingest.crawling.copies import PhotoOrProblem, photo_at
from pipelines.ingest.crawling.frontier import Priority
from pipelines.ingest.crawling.launch import Order, launch
from pipelines.ingest.crawling.rules import rules_for
from pipelines.ingest.crawling.schema import exists
from pipelines.ingest.crawling.site_store import SiteStore
from pipelines.store.raw import writing
from pipelines.store.reasons import Reason
from pipelines.store.workspace import Workspace

# A source without recipes, whose frontier remembers what each URL gave.
PHOTO_URLS = "(photo URLs)"


def fetch_photos(workspace: Workspace, urls: Iterable[str]) -> dict[str, PhotoOrProblem]:
    """For each URL, the stored photo's path, or a reason and its detail. Only those not yet stored are fetched."""
    addresses = {url: web_url(url) for url in urls}
    valid = list(filter(None, addresses.values()))
    with workspace.lock("photo-urls"):
        if _queue(workspace, valid):
            rules = rules_for(workspace, _loopback_host(valid))
            launch(workspace, Order(PHOTO_URLS, Site(NO_SITE), rules, photos_only=True))
        with writing(workspace, PHOTO_URLS) as raw:
            frontier = SiteStore(workspace, raw).frontier
            return {
                url: photo_at(frontier, address) if address else (Reason.PHOTO_UNAVAILABLE, f"{url} is not an http URL")
                for url, address in addresses.items()
            }


def _queue(workspace: Workspace, urls: list[str]) -> bool:
    with writing(workspace, PHOTO_URLS) as raw:
        store = SiteStore(workspace, raw)
        store.db.execute("UPDATE frontier SET due = NULL WHERE due IS NOT NULL")  # Left by another table's import
        for url in urls:
            store.frontier.add(Link(url, Kind.PHOTO))
            if not store.has_photo(url):
                store.frontier.update(url, due=Priority.PHOTO, photo=None, etag=None, modified=None)
        return exists(store.db, "frontier WHERE due IS NOT NULL")


def _loopback_host(urls: list[str]) -> list[str]:
    """This machine's host name, if most of the photos are on it: it then stands for a start URL that the user gave.

    A stray row of someone else's table opens nothing, and other private hosts must be named in the settings.
    """
    [(host, count)] = Counter(map(host_of, urls)).most_common(1)
    try:
        is_here = host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        is_here = False
    return [host] if is_here and 2 * count > len(urls) else []


def fetch_queued(workspace: Workspace, name: str, source: Source) -> CrawlCounts:
    """Fetch the photos that a source's recipes lack."""
    with writing(workspace, name) as raw:
        store = SiteStore(workspace, raw)
        store.frontier.queue_failed_photos()
        store.db.execute("UPDATE frontier SET due = NULL WHERE instr(url, ?) = 1", (NO_SITE,))
    rules = rules_for(workspace, [host_of(source.mirror)] if source.mirror else [])
    return launch(workspace, Order(name, source, rules, photos_only=True))
