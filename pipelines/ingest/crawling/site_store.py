"""All that one source has collected from the web, however it came: by a crawl, or as saved pages."""

from collections import Counter

from crawlers.records import NO_INGREDIENTS, FetchError, Kind, Outcome, Page, ParsedPage, Recipe
from crawlers.sources import Source
from pipelines.ingest.counts import CrawlCounts
from pipelines.ingest.crawling.copies import Copies
from pipelines.ingest.crawling.forget import mark_forgotten
from pipelines.ingest.crawling.frontier import Frontier
from pipelines.ingest.crawling.merging import as_raw
from pipelines.ingest.crawling.responses import Responses
from pipelines.ingest.crawling.rules import rules_for
from pipelines.ingest.crawling.schema import TABLES, exists
from pipelines.store.photos import PhotoError, store_photo
from pipelines.store.raw import RawSource
from pipelines.store.reasons import Reason
from pipelines.store.workspace import Workspace


class SiteStore:
    def __init__(self, workspace: Workspace, raw: RawSource, *, archived: bool = False) -> None:
        raw.connection.executescript(TABLES)
        self.workspace = workspace
        self.raw = raw
        self.db = raw.connection
        self.frontier = Frontier(self.db, archived=archived)
        self.responses = Responses(self.db)
        self.opt_outs = rules_for(workspace).opt_outs
        self.copies = Copies(raw, self.frontier, self.opt_outs)
        self.rejected: Counter[str] = Counter()

    def keep_response(
        self, url: str, page: Page, parsed: ParsedPage, reader: Source, fetched: float | None = None
    ) -> None:
        """Keep a response, unless it holds a recipe that was taken down."""
        recipes = self.copies.lasting(parsed.recipes)
        for recipe in recipes if self.raw.takedowns.marks else ():
            if self.raw.refuses(as_raw(recipe, self.raw.name, url)):  # Perhaps under another source or key
                mark_forgotten(self.db, recipe.key)
        self.note_sightings(url, recipes)
        if not any(map(self.copies.is_forgotten, (url, *(recipe.key for recipe in recipes)))):
            self.responses.keep(url, Kind.INDEX if parsed.is_index else Kind.PAGE, page, reader, fetched)

    def note_sightings(self, url: str, recipes: list[Recipe]) -> None:
        recipes = self.copies.lasting(recipes)
        rows = [(r.key, url, r.image_url or "", r.own) for r in recipes if not self.copies.is_forgotten(r.key)]
        self.db.executemany("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)", rows)

    def record_problem(self, url: str, problem: str | None) -> None:
        """List a page that should have given a recipe among the rejects, unless an earlier form of it did."""
        self.raw.withdraw_reject(url)
        if problem:
            reason = Reason.NO_INGREDIENTS if problem == NO_INGREDIENTS else Reason.NO_RECIPE
            self.rejected[reason] += 1
            if not exists(self.db, "copies WHERE page = ?", url):
                self.raw.reject(url, reason, problem)

    def decoded_photo(self, body: bytes) -> str:
        """Store the photo if it decodes, and return its path."""
        try:
            return store_photo(self.workspace, body)
        except PhotoError as error:
            outcome = Outcome.TOO_LARGE if error.reason is Reason.PHOTO_TOO_LARGE else Outcome.UNREADABLE
            raise FetchError(outcome, str(error)) from error

    def has_photo(self, url: str) -> bool:
        """Whether the URL's photo is stored, and its file has not been lost since, as in a power cut."""
        row = self.frontier.row(url)
        path = self.workspace.root / row["photo"] if row and row["photo"] else None
        return bool(path and path.exists() and path.stat().st_size)

    def counts(self) -> CrawlCounts:
        changes = self.copies.changes()
        removed = changes.pop("removed", 0)
        return CrawlCounts(self.raw.name, changes, self.rejected, self.copies.photo_problems(), removed)
