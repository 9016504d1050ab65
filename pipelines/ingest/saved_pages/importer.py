"""Store saved pages and their recipes, as a crawl would have."""

import logging
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from crawlers.http.blocks import is_challenge
from crawlers.records import FetchError, Outcome, Page
from crawlers.sources import NAMED, Source, named_for
from crawlers.sources.site import NO_SITE, Site
from crawlers.urls import site_of
from crawlers.wayback import original_of
from pipelines.errors import DishlensError
from pipelines.ingest.counts import CrawlCounts, total
from pipelines.ingest.crawling.photos import fetch_queued
from pipelines.ingest.crawling.reparse import reparse_page
from pipelines.ingest.crawling.schema import SAVED
from pipelines.ingest.crawling.site_store import SiteStore
from pipelines.ingest.crawling.targets import find_target, name_for
from pipelines.ingest.saved_pages.files import FileKind, saved_files
from pipelines.ingest.saved_pages.pages import SavedPage, pages_in
from pipelines.ingest.saved_pages.photos import WantedPhoto, find_by_path, find_in_folder, find_in_warcs
from pipelines.ingest.tables.recipes import table_name
from pipelines.progress import track
from pipelines.store.raw import writing
from pipelines.store.reasons import Reason
from pipelines.store.workspace import Workspace

MAX_SITES = 100  # Each is a source, whose file is open during the import.

log = logging.getLogger(__name__)


def import_pages(workspace: Workspace, path: Path, source: str | None) -> CrawlCounts:
    """Without `source`, each page joins the source that a crawl of its site would fill, under the same id."""
    with workspace.lock("saved-pages"), ExitStack() as stack:
        pages = _PageImport(workspace, path, source, stack)
        counts = pages.run()
    if not workspace.settings.crawl.fetch_saved_photos:
        if missing := counts.photo_problems[Reason.PHOTO_UNAVAILABLE]:
            advice = "To download them, set `fetch_saved_photos = true` under [crawl] in dishlens.toml and import again"
            log.warning("The photos of %d recipes were not saved with their pages. %s.", missing, advice)
        return counts
    for name, reader in pages.readers.items():
        fetched = fetch_queued(workspace, name, reader)
        counts.photo_problems[Reason.PHOTO_UNAVAILABLE] -= fetched.changes.total()
        counts.photo_problems += fetched.photo_problems
    return counts


class _PageImport:
    def __init__(self, workspace: Workspace, path: Path, source: str | None, stack: ExitStack) -> None:
        self._workspace = workspace
        self._path = path
        self._source = source
        self._stack = stack
        self._default_name = source or table_name(path.resolve())
        self._stores: dict[str, SiteStore] = {}
        self._wanted: dict[tuple[str, str], WantedPhoto] = {}
        self._outcomes: Counter[str] = Counter()
        self._errors: list[tuple[str, FetchError]] = []
        self.readers: dict[str, Source] = {}

    def run(self) -> CrawlCounts:
        files = list(saved_files(self._path))
        pages = (page for file, kind in files for page in pages_in(file, kind, self._path, self._record_error))
        whole, revisits = set(), []
        for saved in track(pages, "Reading saved pages"):
            if saved.is_revisit:
                revisits.append((saved.page.url, saved.digest))
            else:
                whole |= {saved.page.url, saved.digest} - {None}
                self._take(saved)
        if lacking := [url for url, digest in revisits if whole.isdisjoint((url, digest))]:
            self._outcomes["revisit"] = len(lacking)
            log.warning(
                "%d pages, such as %s, only refer to an earlier WARC file. Import it too.", len(lacking), lacking[0]
            )
        if not self._outcomes["read"]:
            errors = "".join(f" {origin}: {failure}." for origin, failure in self._errors[:3])
            errors += " Some are captchas or bot checks." * (Outcome.ARCHIVED_CHALLENGE in self._outcomes)
            raise DishlensError(
                f"Found no recipe in the {self._outcomes.total():,} pages of {self._path}.{errors} "
                "Check that they are whole recipe pages; `dishlens extract` shows what one of them gives."
            )
        wanted = list(self._wanted.values())
        find_in_warcs(wanted, [file for file, kind in files if kind is FileKind.WARC])
        find_by_path(wanted, self._path if self._path.is_dir() else self._path.parent)
        if self._path.is_dir():
            find_in_folder(wanted, self._path)
        return self._finish()

    def _record_error(self, origin: str, failure: FetchError) -> None:
        self._errors.append((origin, failure))
        self._outcomes[failure.outcome] += 1

    def _finish(self) -> CrawlCounts:
        first = next(iter(self._stores.values()))
        for origin, failure in self._errors:
            log.warning("Cannot read %s: %s.", origin, failure)
            first.raw.reject(origin, Reason.MALFORMED_ROW, str(failure))
            first.rejected[Reason.MALFORMED_ROW] += 1
        for store in self._stores.values():
            store.copies.mark_placeholders()
        counts = total([store.counts() for store in self._stores.values()])
        counts.outcomes = {"pages": dict(self._outcomes)}
        return counts

    def _take(self, saved: SavedPage) -> None:
        name, reader = self._reader(saved.page)
        parsed = reader.read(saved.page)
        if not parsed.recipes and is_challenge(saved.page):
            self._outcomes[Outcome.ARCHIVED_CHALLENGE] += 1
            return
        self._outcomes["read" if parsed.recipes else "no_recipe"] += 1
        url = original_of(saved.page.url)
        if not parsed.recipes and not (parsed.problem and (reader.page_url(url) or url.startswith(NO_SITE))):
            return  # A listing, or a page that is not about food
        store, origin = self._store(name), SAVED + url.removeprefix(NO_SITE)
        self.readers[name] = reader
        store.keep_response(origin, saved.page, parsed, reader, saved.time)
        if store.responses.count(origin) > 1:
            reparse_page(store, origin)
        else:
            store.copies.add(origin, parsed.recipes)
            store.record_problem(origin, parsed.problem)
        for photo in filter(None, (recipe.image_url for recipe in parsed.recipes)):
            self._wanted.setdefault((name, photo), WantedPhoto(photo, store, reader, saved.file))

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

    def _store(self, name: str) -> SiteStore:
        if name not in self._stores:
            if len(self._stores) == MAX_SITES:
                raise DishlensError(f"{self._path} holds over {MAX_SITES} sites. Name one source with --source.")
            raw = self._stack.enter_context(writing(self._workspace, name))
            self._stores[name] = SiteStore(self._workspace, raw)
        return self._stores[name]
