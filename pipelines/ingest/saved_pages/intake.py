"""Store saved pages and their recipes, as a crawl would have."""

import logging
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from crawlers.records import Miss, Page
from crawlers.sources import NAMED, Source, named_for
from crawlers.sources.site import NO_SITE, Site
from crawlers.urls import site_of
from crawlers.wayback import original_of
from pipelines.errors import DishlensError
from pipelines.ingest.counts import CrawlIntake, total
from pipelines.ingest.crawling.collection import Collection
from pipelines.ingest.crawling.photos import fetch_queued
from pipelines.ingest.crawling.reparse import reparse_page
from pipelines.ingest.crawling.tables import SAVED
from pipelines.ingest.crawling.targets import find_target, name_for
from pipelines.ingest.saved_pages.files import Saved, saved_files
from pipelines.ingest.saved_pages.pages import SavedPage, pages_in
from pipelines.ingest.saved_pages.photos import Wanted, find_in_folder, find_in_warcs
from pipelines.ingest.tables.recipes import table_name
from pipelines.progress import track
from pipelines.store.raw import writing
from pipelines.store.reasons import Reason
from pipelines.store.workspace import Workspace

MOST_SITES = 100  # Each is a source, whose file is open during the import.

log = logging.getLogger(__name__)


def import_pages(workspace: Workspace, path: Path, source: str | None) -> CrawlIntake:
    """Without `source`, each page joins the source that a crawl of its site would fill, under the same id."""
    with workspace.lock("saved-pages"), ExitStack() as stack:
        pages = _PageImport(workspace, path, source, stack)
        intake = pages.run()
    if not workspace.settings.crawl.fetch_saved_photos:
        if missing := intake.photo_problems[Reason.PHOTO_UNAVAILABLE]:
            advice = "To download them, set `fetch_saved_photos = true` under [crawl] in dishlens.toml and import again"
            log.warning("The photos of %d recipes were not saved with their pages. %s.", missing, advice)
        return intake
    for name, reader in pages.readers.items():
        fetched = fetch_queued(workspace, name, reader)
        intake.photo_problems[Reason.PHOTO_UNAVAILABLE] -= fetched.changes.total()
        intake.photo_problems += fetched.photo_problems
    return intake


class _PageImport:
    def __init__(self, workspace: Workspace, path: Path, source: str | None, stack: ExitStack) -> None:
        self._workspace = workspace
        self._path = path
        self._source = source
        self._stack = stack
        self._default_name = source or table_name(path.resolve())
        self._collections: dict[str, Collection] = {}
        self._wanted: dict[tuple[str, str], Wanted] = {}
        self._outcomes: Counter[str] = Counter()
        self._faults: list[tuple[str, Miss]] = []
        self.readers: dict[str, Source] = {}

    def run(self) -> CrawlIntake:
        files = list(saved_files(self._path))
        pages = (page for file, kind in files for page in pages_in(file, kind, self._path, self._fault))
        for saved in track(pages, "Reading saved pages"):
            self._take(saved)
        if not self._outcomes["read"]:
            faults = "".join(f" {origin}: {miss}." for origin, miss in self._faults[:3])
            raise DishlensError(
                f"Found no recipe in the {self._outcomes.total():,} pages of {self._path}.{faults} "
                "Check that they are whole recipe pages; `dishlens extract` shows what one of them gives."
            )
        wanted = list(self._wanted.values())
        find_in_warcs(wanted, [file for file, kind in files if kind is Saved.WARC])
        if self._path.is_dir():
            find_in_folder(wanted, self._path)
        return self._finish()

    def _fault(self, origin: str, miss: Miss) -> None:
        self._faults.append((origin, miss))
        self._outcomes[miss.outcome] += 1

    def _finish(self) -> CrawlIntake:
        first = next(iter(self._collections.values()))
        for origin, miss in self._faults:
            log.warning("Cannot read %s: %s.", origin, miss)
            first.raw.reject(origin, Reason.MALFORMED_ROW, str(miss))
            first.rejected[Reason.MALFORMED_ROW] += 1
        for collection in self._collections.values():
            collection.copies.mark_placeholders()
        intake = total([collection.intake() for collection in self._collections.values()])
        intake.outcomes = {"pages": dict(self._outcomes)}
        return intake

    def _take(self, saved: SavedPage) -> None:
        name, reader = self._reader(saved.page)
        reading = reader.read(saved.page)
        self._outcomes["read" if reading.recipes else "no_recipe"] += 1
        url = original_of(saved.page.url)
        if not reading.recipes and not (reading.problem and (reader.page_url(url) or url.startswith(NO_SITE))):
            return  # A listing, or a page that is not about food
        collection, origin = self._collection(name), SAVED + url.removeprefix(NO_SITE)
        self.readers[name] = reader
        collection.keep_response(origin, saved.page, reading, reader, saved.time)
        if collection.responses.count(origin) > 1:
            reparse_page(collection, origin)
        else:
            collection.copies.add(origin, reading.recipes)
            collection.account_for(origin, reading.problem)
        for photo in filter(None, (recipe.image_url for recipe in reading.recipes)):
            self._wanted.setdefault((name, photo), Wanted(photo, collection, reader, saved.file))

    def _reader(self, page: Page) -> tuple[str, Source]:
        """The name of the page's source, and the class that reads it."""
        listed = self._workspace.settings.sources.get(self._source or "")
        if self._source and (listed.path is None if listed else self._source in NAMED):
            chosen = find_target(self._workspace, self._source).source
            if chosen.name in NAMED or chosen.is_own(original_of(page.url)):
                return self._source, chosen
        named = named_for(page.url) or named_for(page.declared_url or "")
        reader = named() if named else Site(original_of(page.url))
        name = name_for(self._workspace, reader)
        if named or self._source in (None, name):
            return self._source or (self._default_name if name == site_of(NO_SITE) else name), reader
        return self._default_name, Site(NO_SITE)  # Keys then name the host, as the source may hold several.

    def _collection(self, name: str) -> Collection:
        if name not in self._collections:
            if len(self._collections) == MOST_SITES:
                raise DishlensError(f"{self._path} holds over {MOST_SITES} sites. Name one source with --source.")
            raw = self._stack.enter_context(writing(self._workspace, name))
            self._collections[name] = Collection(self._workspace, raw)
        return self._collections[name]
