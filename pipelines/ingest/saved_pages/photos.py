"""Find the photos of saved pages among the files and WARC records that were saved with them."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from crawlers import opt_outs, warc
from crawlers.limits import read_limited
from crawlers.records import FetchError, Kind, Outcome, Page
from crawlers.sources import Source
from crawlers.sources.site import NO_SITE
from crawlers.urls import web_url
from crawlers.wayback import original_of
from pipelines.ingest.crawling.site_store import SiteStore
from pipelines.ingest.saved_pages.files import ASSET, files_under


@dataclass
class WantedPhoto:
    """A photo that a saved page names."""

    url: str
    store: SiteStore
    reader: Source
    page_file: Path
    largest: int = 0

    def addresses(self) -> list[str]:
        row = self.store.frontier.row(self.url)
        return [self.url, *json.loads(row["addresses"])] if row else []

    def offer(self, page: Page) -> None:
        """Of the saved sizes of a photo, the largest that decodes is kept."""
        if len(page.body) > self.largest:
            try:
                opt_outs.refuse_if_marked(page, self.store.opt_outs)
                self._record(outcome=Outcome.READ, detail=None, photo=self.store.decoded_photo(page.body))
                self.largest = len(page.body)
            except FetchError as failure:
                self.fail(failure)

    def fail(self, failure: FetchError) -> None:
        if not self.largest:
            self._record(outcome=failure.outcome, detail=str(failure))

    def _record(self, **values: object) -> None:
        self.store.frontier.update(self.url, due=None, **values)
        self.store.copies.publish_with_photo(self.url)


def find_in_warcs(wanted: list[WantedPhoto], files: list[Path]) -> None:
    readers = {photo.reader.name: photo.reader for photo in wanted}.values()
    by_name = defaultdict(list)
    for photo in wanted:
        originals = (original_of(web_url(address) or address) for address in photo.addresses())
        for name in set(map(photo.reader.photo_name, originals)):
            by_name[photo.reader.name, name].append(photo)

    def names(url: str) -> Iterator[tuple[str, str]]:
        return ((reader.name, reader.photo_name(original_of(url))) for reader in readers)

    revisited: dict[str | None, list[WantedPhoto]] = defaultdict(list)
    for record in _readable_records(files if wanted else []):
        photos = [photo for name in names(record.head.url) for photo in by_name.get(name, ())]
        if photos and record.is_revisit and record.head.status in (200, 304):
            revisited[record.digest or record.revisited] += photos
        elif photos and record.head.status == 200:
            _offer_record(record, photos)
        elif photos and (target := web_url(record.head.headers.get("location", ""), record.head.url)):
            by_name.update({name: [*by_name[name], *photos] for name in names(target) if not by_name[name]})
    for record in _readable_records(files if revisited else []):
        same = (photo for mark in (record.digest, record.head.url) if mark for photo in revisited.get(mark, ()))
        if not record.is_revisit and record.head.status == 200 and (photos := list(same)):
            _offer_record(record, photos)


def _readable_records(files: list[Path]) -> Iterator[warc.Record]:
    for file in files:
        with suppress(FetchError):  # Reading the pages has reported the damage.
            yield from warc.records(file)


def _offer_record(record: warc.Record, photos: list[WantedPhoto]) -> None:
    try:
        page = record.page(Kind.PHOTO)
        for photo in photos:
            photo.offer(page)
    except FetchError as failure:
        for photo in photos:
            photo.fail(failure)


def find_by_path(wanted: list[WantedPhoto], folder: Path) -> None:
    """A page that is from no site names its photos as files. Only those within the folder count."""
    for photo in (photo for photo in wanted if photo.url.startswith(NO_SITE)):
        file = os.path.realpath(folder / unquote(urlsplit(photo.url).path).replace("\0", "").lstrip("/"))
        if os.path.isfile(file) and Path(file).is_relative_to(folder.resolve()):  # noqa: PTH113
            _offer_file(Path(file), photo)


def find_in_folder(wanted: list[WantedPhoto], folder: Path) -> None:
    files, urls = defaultdict(list), defaultdict(set)
    for file in files_under(folder):
        if not file.name.endswith((".css", ".js", ".svg", ".pdf", ".mp4")):
            files[_base_name(file.name)].append(file)
    for photo in wanted:
        urls[_base_name(_segments(photo.url)[-1])].add(photo.url)
    for photo in wanted:
        name = _base_name(_segments(photo.url)[-1])
        ranked = sorted(((_closeness(file, photo, folder), file) for file in files[name]), reverse=True)
        # A name such as cover.jpg may stand for many photos. A wrong pair is worse than none.
        for closeness, file in ranked:
            is_only_one = len(urls[name]) == 1 == len({other.parent for _, other in ranked})
            if closeness == ranked[0][0] and (any(closeness) or is_only_one):
                _offer_file(file, photo)


def _segments(url: str) -> list[str]:
    return unquote(urlsplit(url).path).split("/")


def _base_name(name: str) -> str:
    """Without the query or size suffix that tools keep in a file's name, or the ending that they add."""
    return ASSET.sub("", re.split(r"[?=]|@(?=\w+[=/%])", name)[0])


def _closeness(file: Path, photo: WantedPhoto, root: Path) -> tuple[bool, int]:
    """Whether the file lies with the page, and how many of its folders are those of the URL."""
    page = photo.page_file
    with_page = file.parent == page.with_name(f"{page.stem}_files") or file.parent == page.parent != root
    pairs = zip(reversed(file.relative_to(root).parts[:-1]), reversed(_segments(photo.url)[:-1]), strict=False)
    folders = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return with_page, folders


def _offer_file(file: Path, photo: WantedPhoto) -> None:
    try:
        with file.open("rb") as stream:
            photo.offer(Page(photo.url, read_limited(stream, Kind.PHOTO)))
    except FetchError as failure:
        photo.fail(failure)
