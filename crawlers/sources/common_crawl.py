"""One site's pages from Common Crawl: listed by its index, and read from its archives by byte range."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from crawlers import warc
from crawlers.records import FetchError, Kind, Link, Outcome, Page, Recipe
from crawlers.sources.base import Source
from crawlers.urls import origin_of, path_of, site_of, web_url

INDEX, DATA = "https://index.commoncrawl.org", "https://data.commoncrawl.org"
CRAWLS = f"{INDEX}/collinfo.json"
INDEX_DELAY, RECORD_DELAY = 1.0, 0.55  # Those of cdx_toolkit, Common Crawl's own client
RANGE = re.compile(r"\?(bytes=[0-9]+-[0-9]+)$")  # In our address of a record. It is sent as a header.
COUNT_PAGES = "&showNumPages=true"
FINAL = "final"  # The `lastmod` of what never changes, so that it is read once
MOST_INDEX_PAGES = 10_000


class CommonCrawl(Source):
    """`reader` is the class for the site itself. `crawls` is how many of the latest crawls are read."""

    name = "commoncrawl"
    archived = True
    only_recipes = False

    def __init__(self, reader: Source, url: str, mirror: str | None, crawls: int) -> None:
        super().__init__(url, mirror)
        self._reader, self._crawls = reader, crawls

    @property
    def home(self) -> str:
        return f"{INDEX}/"

    def to_spec(self) -> tuple[Any, ...]:
        return *super().to_spec(), self._crawls

    def seeds(self, sitemaps: list[str]) -> list[Link]:
        return [Link(CRAWLS, Kind.INDEX)]

    def listed(self, page: Page) -> Iterator[Link]:
        """The list of crawls leads to each one's number of pages, that to the pages, and those to the captures."""
        try:
            if page.url == CRAWLS:
                indexes = [
                    self._query(crawl["cdx-api"]) + COUNT_PAGES for crawl in json.loads(page.body)[: self._crawls]
                ]
            elif page.url.endswith(COUNT_PAGES):
                count = min(int(json.loads(page.body or '{"pages": 0}')["pages"]), MOST_INDEX_PAGES)
                indexes = [f"{page.url.removesuffix(COUNT_PAGES)}&page={number}" for number in range(count)]
            else:
                rows = [json.loads(line) for line in page.body.splitlines() if line.strip()]
                return iter(list(filter(None, map(self._capture, rows))))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise FetchError(Outcome.FAILED, f"the index's answer is damaged or cut off ({error!r})") from error
        return (Link(url, Kind.INDEX, FINAL) for url in indexes)

    def _query(self, index: str) -> str:
        """The index takes a host's `www.` for the host itself."""
        query = {"url": f"{site_of(self.url)}{path_of(self.url)}*", "output": "json", "filter": "=status:200"}
        return f"{INDEX}{path_of(self.unmirrored(index))}?{urlencode(query)}"

    def _capture(self, row: dict[str, str]) -> Link | None:
        is_page = row.get("status") == "200" and "html" in row.get("mime-detected", "") + row.get("mime", "html")
        url = self._reader.page_url(web_url(row["url"]) or "") if is_page else None
        if url is None:
            return None
        start = int(row["offset"])
        record = f"{DATA}/{quote(row['filename'])}?bytes={start}-{start + int(row['length']) - 1}"
        return Link(origin_of(self.url) + path_of(url), Kind.PAGE, row["timestamp"], (record,))

    def is_own(self, url: str) -> bool:
        return origin_of(url) in (INDEX, DATA)

    def address(self, url: str) -> str:
        return super().address(RANGE.sub("", url) if self.is_own(url) else url)

    def headers(self, url: str) -> dict[str, str]:
        wanted = RANGE.search(url) if self.is_own(url) else None
        return {"Range": wanted[1], "Accept-Encoding": "identity"} if wanted else {}

    def redirected(self, url: str, target: str, kind: Kind) -> str:
        if self.is_own(url):
            raise FetchError(Outcome.UNREADABLE, f"Common Crawl redirects to {target}")
        return target

    def delay(self, url: str) -> float | None:
        return {INDEX: INDEX_DELAY, DATA: RECORD_DELAY}.get(origin_of(url))

    def asks_to_slow_down(self, page: Page) -> bool:
        """The index relays a 503 as 500, and the archives' rate limits answer with 403."""
        is_busy = page.status >= 500 or (page.status == 403 and origin_of(page.url) == DATA)
        return page.status == 429 or (is_busy and self.is_own(page.url))

    def unwrapped(self, page: Page) -> Page:
        if origin_of(page.url) == INDEX and page.status == 404 and b"No Captures found" in page.body:
            return Page(page.url, b"")
        if not (self.headers(page.url) and page.status in (200, 206)):
            return page
        if page.status == 200:
            raise FetchError(Outcome.UNREADABLE, "the server sent the whole archive, not the range that was asked for")
        for record in warc.records_in(io.BufferedReader(io.BytesIO(page.body))):
            return record.page(Kind.PAGE)
        raise FetchError(Outcome.UNREADABLE, "the range holds no response")

    def recipes(self, page: Page) -> list[Recipe]:
        return self._reader.recipes(page)
