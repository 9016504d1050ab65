"""Sitemaps and their indexes: XML, plain text, or an RSS or Atom feed, gzipped or not."""

import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from lxml import etree

from crawlers.limits import GZIP_MAGIC, unpacked
from crawlers.records import FetchError, Kind, Link, Outcome, Page
from crawlers.urls import web_url

ROOT = re.compile(rb"<(\w+:)?(urlset|sitemapindex)\b|<(rss|feed)\s|<(rss|channel)[\s>]")
ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")


def is_sitemap(page: Page) -> bool:
    return page.body.startswith(GZIP_MAGIC) or bool(ROOT.search(page.body[:4096]))


def sitemap_links(page: Page) -> Iterator[Link]:
    """The pages and further sitemaps that are listed, one at a time, as there may be 50,000."""
    body = unpacked(page.body, Kind.INDEX).removeprefix(b"\xef\xbb\xbf").strip()
    if body.startswith(b"http"):
        return (Link(url) for line in io.BytesIO(body) if (url := web_url(line.decode(errors="replace"))))
    return _xml_links(body, page.url) if ROOT.search(body[:4096]) else iter(())


def _xml_links(body: bytes, base: str) -> Iterator[Link]:
    body = re.sub(rb"&(?!#?\w+;)(?![^<]*\]\]>)", b"&amp;", body)  # Recovery would drop a bare & from its URL.
    entries = etree.iterparse(io.BytesIO(body), tag=ENTRIES, recover=True, resolve_entities=False)
    try:
        for _, entry in entries:
            if entry.tag.endswith("url") and not len(entry):  # A feed's logo or an item's own field
                continue
            location = next(filter(None, map(str.strip, _locations(entry))), None)
            if location and (url := web_url(location, base)):
                kind = Kind.INDEX if entry.tag.endswith("sitemap") else Kind.PAGE
                yield Link(url, kind, _sortable(entry.findtext("{*}lastmod") or entry.findtext("{*}updated")))
            entry.clear()
            while entry.getprevious() is not None and entry.getparent() is not None:
                del entry.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise FetchError(Outcome.UNREADABLE, f"the sitemap is not XML ({error})") from error


def _locations(entry: Any) -> Iterator[str]:
    yield entry.findtext("{*}loc") or ""
    for link in entry.iterfind("{*}link"):
        if link.get("rel", "alternate") == "alternate" and not entry.tag.endswith("url"):
            yield link.get("href") or link.text or ""
    yield from (guid.text or "" for guid in entry.iterfind("{*}guid") if guid.get("isPermaLink") != "false")


def _sortable(lastmod: str | None) -> str | None:
    """The time in UTC. One that cannot be read is kept as it is, since a change in it still tells."""
    text = (lastmod or "").strip()
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None).isoformat()
    except (ValueError, OverflowError):
        return text or None
