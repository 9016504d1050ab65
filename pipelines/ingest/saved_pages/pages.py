"""Saved pages as a source would have met them: with a URL, and the class that reads it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from crawlers import warc
from crawlers.records import FetchError, Kind, Page
from crawlers.sources import named_for
from crawlers.sources.site import NO_SITE, Site
from crawlers.urls import path_of, web_url
from pipelines.ingest.crawling.extract import read_saved
from pipelines.ingest.saved_pages.files import ASSET, FileKind

API_URL = "https://api.yummly.com/v1/api/"
SAVED_FROM = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(\S+)")


@dataclass(frozen=True)
class SavedPage:
    page: Page
    file: Path
    time: float
    digest: str | None = None
    is_revisit: bool = False  # Its body is that of another page with the same digest.


def pages_in(file: Path, kind: FileKind, root: Path, report: Callable[[str, FetchError], None]) -> Iterator[SavedPage]:
    """The pages in one file under `root`. What cannot be read goes to `report`, with its origin."""
    name = (file.relative_to(root).as_posix() if root.is_dir() else file.name).encode(errors="replace").decode()
    time = file.stat().st_mtime
    try:
        if kind is FileKind.WARC:
            for record in filter(_may_hold_recipes, warc.records(file)):
                try:
                    page = record.head if record.is_revisit else record.page(Kind.PAGE)
                    yield SavedPage(page, file, record.time or time, record.digest, record.is_revisit)
                except FetchError as failure:
                    report(record.head.url, failure)
        elif kind is FileKind.API:
            yield SavedPage(Page(API_URL + quote(name), read_saved(file)), file, time)
        else:
            url = NO_SITE + quote(name.removesuffix("index.html"))
            yield SavedPage(_at_its_url(Page(url, read_saved(file))), file, time)
    except FetchError as failure:
        report(name, failure)


def _may_hold_recipes(record: warc.Record) -> bool:
    media = record.head.headers.get("content-type", "").lower()
    is_asset = re.search(r"image/|font|css|javascript|video/|audio/|pdf|zip", media) or ASSET.search(record.head.url)
    return record.head.status == 200 and ("html" in media or not is_asset)


def _at_its_url(page: Page) -> Page:
    """A browser notes where it saved a page from; else the page's own word is taken, unless that is a home page."""
    noted = SAVED_FROM.search(page.text[:2000])
    url = (web_url(noted[1]) if noted else None) or page.declared_url
    return replace(page, url=url) if url and path_of(url) != "/" else page


def has_recipe(file: Path, root: Path) -> bool:
    pages = (saved.page for saved in pages_in(file, FileKind.PAGE, root, lambda origin, failure: None))
    return any((named_for(page.url) or Site)(page.url).read(page).recipes for page in pages)
