"""The storage that the spider is handed. A result and the progress that it makes are one transaction."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from crawlers.records import FetchError, Kind, Link, Outcome, Page, ParsedPage, Recipe, Visit
from crawlers.sources import Source
from pipelines.ingest.crawling import layout
from pipelines.ingest.crawling.copies import STAND_IN
from pipelines.ingest.crawling.frontier import FAILURES, HAS_COPIES, RETRIED, SUCCESSES, Priority
from pipelines.ingest.crawling.schema import exists, sql_list
from pipelines.ingest.crawling.site_store import SiteStore
from pipelines.store.raw import RawSource
from pipelines.store.workspace import Workspace

ANSWERS = sql_list(*SUCCESSES, Outcome.NO_RECIPE)


class CrawlStore(SiteStore):
    """Implements `crawlers.store.Store`, which says what each method is for."""

    def __init__(self, workspace: Workspace, raw: RawSource, source: Source, limit: int | None = None) -> None:
        super().__init__(workspace, raw, archived=source.archived)
        self.source = source
        self.remaining = math.inf if limit is None else limit
        self.out_of_time = False
        self.drops: list[layout.Drop] = []
        self.first_failures = 0  # Pages that failed in this crawl, and had not before

    def start(self, seeds: Iterable[Link]) -> None:
        with self.db:
            self.frontier.queue_failures()
            self.frontier.queue_failed_photos()
            stored = self.db.execute("SELECT url FROM frontier WHERE photo IS NOT NULL")
            for url in [url for (url,) in stored if not self.has_photo(url)]:
                self.frontier.update(url, due=Priority.PHOTO, etag=None, modified=None)
            # An archive's catalogue is long and slow, so it is read to its end before it is begun again.
            if not (self.source.archived and exists(self.db, "frontier WHERE kind = 'index' AND due IS NOT NULL")):
                self._add(seeds)

    def follow(self, links: Iterable[Link]) -> None:
        with self.db:
            self._add(links)

    def _add(self, links: Iterable[Link], *, listed: bool = False) -> None:
        for link in links:
            if not self.copies.is_forgotten(link.url):
                self.frontier.add(link, listed=listed)

    def take(self, kinds: Collection[Kind], busy: Collection[str]) -> Visit | None:
        return self.frontier.take(kinds, busy)

    def take_photos(self, busy: Collection[str], has_room: Callable[[str], bool]) -> Iterator[Visit]:
        return self.frontier.take_photos(busy, has_room)

    def queue_known(self, *, for_links: bool) -> None:
        with self.db:
            self.frontier.queue_known(for_links=for_links)

    def queue_blocked(self) -> None:
        with self.db:
            self.frontier.queue(Priority.RETRY, "kind = 'page' AND outcome = 'blocked' AND visited_in = :crawl")

    def indexes_lead_to_recipes(self) -> bool:
        since = 1 if self.frontier.lost_an_index() else self.frontier.crawl
        return exists(self.db, f"frontier WHERE listed_in >= ? AND {HAS_COPIES}", since)

    def pages_read(self) -> Iterator[Page]:
        query = f"SELECT url FROM frontier WHERE kind = 'page' AND visited_in >= ? AND outcome IN {ANSWERS}"
        urls = self.db.execute(query, (self.frontier.resumed_from,)).fetchall()
        return (page for (url,) in urls if (page := self.stored(url)))

    def stored(self, url: str) -> Page | None:
        return self.responses.latest(url)

    def save_page(self, visit: Visit, page: Page, parsed: ParsedPage, followed: Iterable[Link]) -> None:
        with self.db:
            if parsed.recipes and not visit.new:
                self.copies.note_move(visit.url, parsed.recipes[0])
            parsed = replace(parsed, recipes=self.copies.lasting(parsed.recipes))
            self.keep_response(visit.url, page, parsed, self.source)
            if parsed.is_index:
                self.frontier.update(visit.url, kind=Kind.INDEX)
                self.frontier.record_answer(visit, Outcome.READ, page)
                self._add(self._onward(visit, parsed.links) if self.source.archived else parsed.links, listed=True)
                return
            self._add(followed)
            taken = self._within_limit(parsed.recipes)
            self._take(visit, taken, parsed)
            if len(taken) == len(parsed.recipes):  # Otherwise the page stays due, for the rest.
                outcome = Outcome.READ if parsed.recipes else Outcome.NO_RECIPE
                self.frontier.record_answer(visit, outcome, page, parsed.problem)
                self.frontier.update(visit.url, new_fields=" ".join(sorted(parsed.fields)))
                self.record_problem(visit.url, parsed.problem)

    def _onward(self, visit: Visit, links: Iterable[Link]) -> Iterator[Link]:
        """A catalogue that names one of its own earlier pages as the next has not been read to its end."""
        for link in links:
            known = self.frontier.row(link.url) if link.kind is Kind.INDEX and not link.lastmod else None
            if known and known["visited_in"] == self.frontier.crawl:
                self.frontier.record(visit, Outcome.UNREADABLE, "it repeats a resume key")
            yield link

    def _within_limit(self, recipes: list[Recipe]) -> list[Recipe]:
        taken = []
        for recipe in recipes:
            counts = (recipe.own and not self.source.archived) or not self.copies.has(recipe.key)
            if not counts or self.remaining > 0:
                self.remaining -= counts
                taken.append(recipe)
        return taken

    def _take(self, visit: Visit, recipes: list[Recipe], parsed: ParsedPage) -> None:
        """A page that has lost a field may be an edit or a changed layout, so it waits for `apply_pending`."""
        row = self.frontier.row(visit.url)
        if self.source.archived:
            self.copies.add(visit.url, recipes)
        elif recipes and row and parsed.fields >= set((row["fields"] or "").split()):
            edited = recipes != list(self.copies.on_page(visit.url).values()) or visit.lastmod != row["read_lastmod"]
            self.copies.replace(visit.url, recipes)
            if edited and not visit.new and recipes[0].image_url:
                self.copies.recheck_photo(recipes[0].image_url)

    def save_photo(self, visit: Visit, address: str, page: Page) -> None:
        photo = self.decoded_photo(page.body)
        with self.db:
            self.frontier.record_answer(visit, Outcome.READ, page)
            is_stand_in = address != visit.url and not self.source.archived
            self.frontier.update(visit.url, photo=photo, detail=STAND_IN + address if is_stand_in else None)
            self.copies.publish_with_photo(visit.url)

    def save_unchanged(self, visit: Visit, listed: Iterable[Link], followed: Iterable[Link]) -> None:
        with self.db:
            kept = self.frontier.row(visit.url) if visit.kind is Kind.PHOTO else None
            self.frontier.record_answer(visit, Outcome.NOT_MODIFIED, None, kept["detail"] if kept else None)
            self._add(listed, listed=True)
            self._add(followed)
            for key, recipe in self.copies.on_page(visit.url).items():
                self.copies.touch(key)
                self.remaining -= recipe.own

    def save_failure(self, visit: Visit, failure: FetchError) -> None:
        with self.db:
            self.frontier.record(visit, failure.outcome, str(failure))
            if visit.kind is Kind.PHOTO:
                if failure.outcome in (Outcome.OPTED_OUT, Outcome.DISALLOWED):
                    self.frontier.update(visit.url, photo=None, etag=None, modified=None)
                self.copies.publish_with_photo(visit.url)
            elif visit.kind is Kind.PAGE and failure.outcome is Outcome.NO_RECIPE:
                self.frontier.update(visit.url, new_fields="", read_lastmod=visit.lastmod)
                self.record_problem(visit.url, str(failure))
            elif visit.kind is Kind.PAGE:
                self.first_failures += failure.outcome in FAILURES and not visit.failed_before
                if failure.outcome not in RETRIED:  # The answer stands until the page is listed as changed.
                    self.frontier.update(visit.url, read_lastmod=visit.lastmod)

    def apply_pending(self) -> None:
        with self.db:
            self.drops = layout.drops(self.db)
            doubted = {url for drop in self.drops for url in drop.lacking}
            if self.raw.count():  # While no page has given a recipe, none is believed.
                self._accept_pages(doubted)
            if not self.source.archived and self.has_answered():
                self._remove_deleted()

    def _accept_pages(self, doubted: set[str]) -> None:
        changed = "SELECT url, fields, new_fields FROM frontier WHERE new_fields != '' AND new_fields != fields"
        for url, before, now in self.db.execute(changed).fetchall():
            waited = url not in doubted and not set(now.split()) >= set(before.split()) and not self.source.archived
            recipes = self.source.read(page).recipes if waited and (page := self.stored(url)) else []
            if recipes and not recipes[0].borrowed:
                self.copies.replace(url, recipes)
        self.db.create_function("doubted", 1, doubted.__contains__)
        self.db.execute(
            "UPDATE frontier SET fields = new_fields, new_fields = NULL"
            " WHERE new_fields IS NOT NULL AND NOT doubted(url)"
        )

    def has_answered(self) -> bool:
        """Whether any page or index was served. A site that answers 404 to everything is down, not empty."""
        answered = f"frontier WHERE kind != 'photo' AND visited_in = ? AND outcome IN {ANSWERS}"
        return exists(self.db, answered, self.frontier.crawl)

    def _remove_deleted(self) -> None:
        query = "SELECT url FROM frontier WHERE kind = 'page' AND outcome = 'not_found' AND visited_in = ? AND NOT gone"
        for (url,) in self.db.execute(query, (self.frontier.crawl,)).fetchall():
            self.copies.remove_page(url)
            self.raw.withdraw_reject(url)
            self.frontier.update(url, gone=1, etag=None, modified=None, fields=None, new_fields=None)

    def paused_until(self, site: str) -> float:
        return float(self.db.execute("SELECT total(until) FROM pauses WHERE site = ?", (site,)).fetchone()[0])

    def pause(self, site: str, until: float) -> None:
        with self.db:
            self.db.execute("REPLACE INTO pauses VALUES (?, ?)", (site, max(until, self.paused_until(site))))
