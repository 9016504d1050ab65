"""Sitemaps and their indexes: XML or plain text, gzipped or not."""

import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from lxml import etree

from crawlers.limits import GZIP_MAGIC, unpacked
from crawlers.records import FetchError, Kind, Link, Outcome, Page
from crawlers.urls import web_url

ROOT = re.compile(rb"<(\w+:)?(urlset|sitemapindex)\b")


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
    entries = etree.iterparse(io.BytesIO(body), tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False)
    try:
        for _, entry in entries:
            location = (entry.findtext("{*}loc") or "").strip()
            if location and (url := web_url(location, base)):
                kind = Kind.INDEX if entry.tag.endswith("sitemap") else Kind.PAGE
                yield Link(url, kind, _sortable(entry.findtext("{*}lastmod")))
            entry.clear()
            while entry.getprevious() is not None and entry.getparent() is not None:
                del entry.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise FetchError(Outcome.UNREADABLE, f"the sitemap is not XML ({error})") from error


def _sortable(lastmod: str | None) -> str | None:
    """The time in UTC. One that cannot be read is kept as it is, since a change in it still tells."""
    text = (lastmod or "").strip()
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None).isoformat()
    except (ValueError, OverflowError):
        return text or None
