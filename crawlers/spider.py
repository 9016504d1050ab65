"""The Scrapy spider. It takes its work from a durable frontier, since Scrapy's own queue does not survive a kill."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

from crawlers import opt_outs
from crawlers.http.fetcher import NOT_MODIFIED, Fetcher
from crawlers.http.rules import Rules, scrapy_settings
from crawlers.records import FetchError, HostUnavailable, Kind, Link, Outcome, Page, Recipe, Visit
from crawlers.sitemaps import is_sitemap
from crawlers.sources.base import Source
from crawlers.store import Store
from crawlers.urls import web_url

MAX_IN_FLIGHT = 16
SECONDS_BETWEEN_LINES = 10

# How many pages in a row may end like this before the site is taken to be closed to us, or down.
MAX_STREAKS = {Outcome.FORBIDDEN: 10, Outcome.FAILED: 50}
# Links can go on for ever, as in a calendar, or where each visit gets a new session id.
MAX_FRUITLESS_PAGES = 1000

log = logging.getLogger(__name__)


def run_spider(source: Source, store: Store, rules: Rules, *, photos_only: bool = False) -> None:
    """Crawl to the end, or raise HostUnavailable. Scrapy's reactor allows one call per process."""
    process = AsyncCrawlerProcess(scrapy_settings(rules))
    crawler = process.create_crawler(RecipeSpider)
    ended: list[Exception | None] = []
    task = process.crawl(crawler, source=source, store=store, rules=rules, photos_only=photos_only, ended=ended)
    process.start(install_signal_handlers=False)
    task.result()
    if error := ended[0]:
        raise error


class RecipeSpider(Spider):
    name = "recipes"

    source: Source
    store: Store
    rules: Rules
    photos_only: bool
    ended: list[Exception | None]

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._following = False
        self._fruitless = 0
        self._dishes: set[int] = set()
        self._warnings: set[str] = set()
        self._visited: Counter[Kind] = Counter()
        self._shown = time.monotonic()
        self._streaks: Counter[Outcome] = Counter()
        self._stop: HostUnavailable | None = None

    async def start(self) -> AsyncIterator[Any]:
        self._fetcher = Fetcher(self.crawler.engine.download_async, self.source, self.rules, self.store)
        try:
            await (self._drain() if self.photos_only else self._crawl())
            self.ended.append(self._stop)
        except Exception as error:  # Scrapy would log it, and report a finished crawl.
            self.ended.append(error)
        return
        yield  # Scrapy wants a generator, though no request goes through its scheduler.

    async def _crawl(self) -> None:
        robots = await self._fetcher.robots(self.source.url)
        sitemaps = [url for line in robots.sitemaps if (url := web_url(line, self.source.url))]
        self.store.start(self.source.seeds(sitemaps))
        await self._drain()
        if self._wants_pages([]):
            await self._revisit()
        if self._wants_pages([]):
            self.store.queue_blocked()
            await self._drain()
        self.store.apply_pending()
        await self._drain()

    async def _revisit(self) -> None:
        """Check known pages for edits and deletions, and follow links if the indexes gave nothing."""
        self._following = not (self.source.only_recipes or self.store.indexes_lead_to_recipes())
        if self._following:
            for page in self.store.pages_read():
                self.store.follow(self.source.linked(page))
        self.store.queue_known(for_links=self._following)
        await self._drain()

    async def _drain(self) -> None:
        in_flight: dict[asyncio.Task[None], Visit] = {}
        while True:
            while len(in_flight) < MAX_IN_FLIGHT and (visit := self._next(list(in_flight.values()))):
                in_flight[asyncio.create_task(self._visit(visit))] = visit
            if not in_flight:
                return
            done, _ = await asyncio.wait(in_flight, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                self._visited[in_flight.pop(task).kind] += 1
                task.result()
            self._show_progress()

    def _show_progress(self) -> None:
        if time.monotonic() - self._shown >= SECONDS_BETWEEN_LINES:
            self._shown = time.monotonic()
            log.info("Visited %d pages and %d photos", self._visited[Kind.PAGE], self._visited[Kind.PHOTO])

    def _next(self, in_flight: list[Visit]) -> Visit | None:
        """The photos of recipes already taken are fetched whatever ends the crawl."""
        kinds = [Kind.PHOTO]
        if self._wants_pages(in_flight):
            kinds.append(Kind.PAGE)
            if all(visit.kind is not Kind.INDEX for visit in in_flight):
                kinds.append(Kind.INDEX)
        return self.store.take(kinds, [visit.url for visit in in_flight])

    def _wants_pages(self, in_flight: list[Visit]) -> bool:
        expected = sum(visit.kind is Kind.PAGE for visit in in_flight) * self.source.recipes_per_page
        return not (self.photos_only or self._stop) and expected < self.store.remaining

    async def _visit(self, visit: Visit) -> None:
        """Try the link's addresses until one serves."""
        errors: list[FetchError] = []
        addresses = visit.addresses or (visit.url,)
        for address in addresses:
            if self._stop and visit.kind is not Kind.PHOTO:
                return
            try:
                page = await self._fetcher.fetch(web_url(address) or address, visit.kind, visit.conditions)
                self._save(visit, page, last=address == addresses[-1] and not any(map(_is_transient, errors)))
                self._count(visit, None)
                return
            except FetchError as error:
                errors.append(error)
                if isinstance(error, HostUnavailable):
                    self._note_stop(error, visit.kind, address)
            if errors[-1].outcome in (Outcome.OPTED_OUT, Outcome.DISALLOWED):
                break
        worst = _most_informative(errors)
        self.store.save_failure(visit, worst)
        self._count(visit, worst)

    def _note_stop(self, stop: HostUnavailable, kind: Kind, address: str) -> None:
        """The source's own site ends the crawl. Another host that is closed to us is only named, once."""
        is_block = stop.outcome is Outcome.BLOCKED and not self.photos_only
        if self.source.is_own(address) and (is_block or kind is not Kind.PHOTO):
            self._stop = self._stop or stop
        elif str(stop) not in self._warnings:
            self._warnings.add(str(stop))
            log.warning("%s", stop)

    def _save(self, visit: Visit, page: Page, *, last: bool) -> None:
        if visit.kind is Kind.PHOTO:
            opt_outs.refuse_if_marked(page, self.rules.opt_outs)
        if page.status == NOT_MODIFIED:
            self._save_unchanged(visit)
        elif visit.kind is Kind.PHOTO:
            self.store.save_photo(visit, page)
        else:
            parsed = self.source.read(page, visit.kind)
            if visit.kind is Kind.PAGE and not (parsed.recipes or last):
                raise FetchError(Outcome.NO_RECIPE, parsed.problem or "the page holds no recipe")
            self.store.save_page(visit, page, parsed, self._followed(visit, page))
            if self._following and visit.new:
                self._watch_for_trap(parsed.recipes)

    def _watch_for_trap(self, recipes: list[Recipe]) -> None:
        dishes = {hash((recipe.title, *recipe.ingredients)) for recipe in recipes}
        self._fruitless = self._fruitless + 1 if dishes <= self._dishes else 0
        self._dishes |= dishes
        if self._fruitless >= MAX_FRUITLESS_PAGES:
            self._following = False
            log.warning("Links led to %d pages in a row without a new recipe, so no more are followed", self._fruitless)

    def _save_unchanged(self, visit: Visit) -> None:
        """What an unchanged page lists is still listed, so its stored form is read again."""
        if not visit.conditions:
            raise FetchError(Outcome.FAILED, "HTTP 304 to a request without conditions")
        page = self.store.stored(visit.url)
        if page is None:
            self.store.save_unchanged(visit, (), ())
        else:
            is_index = visit.kind is Kind.INDEX or is_sitemap(page)
            self.store.save_unchanged(visit, self.source.listed(page) if is_index else (), self._followed(visit, page))

    def _followed(self, visit: Visit, page: Page) -> Iterable[Link]:
        return self.source.linked(page) if self._following and visit.kind is Kind.PAGE else ()

    def _count(self, visit: Visit, error: FetchError | None) -> None:
        """Stop at a streak of failures. Pages that failed before say nothing new about the site."""
        if visit.kind is not Kind.PAGE or visit.failed_before:
            return
        if error is None:
            self._streaks.clear()
        elif error.outcome in MAX_STREAKS:
            self._streaks[error.outcome] += 1
            if self._streaks[error.outcome] >= MAX_STREAKS[error.outcome]:
                state = "has blocked the crawler" if error.outcome is Outcome.FORBIDDEN else "seems to be down"
                evidence = f"{self._streaks[error.outcome]} pages in a row gave {error}, last {visit.url}"
                message = f"The site {state}: {evidence}. Try again later."
                self._stop = self._stop or HostUnavailable(error.outcome, message)


def _is_transient(error: FetchError) -> bool:
    return error.outcome in (Outcome.FAILED, Outcome.BLOCKED)


def _most_informative(errors: list[FetchError]) -> FetchError:
    """An opt-out; else the first error that a retry may cure; else the first that says more than 404."""
    return min(
        errors, key=lambda e: (e.outcome is not Outcome.OPTED_OUT, not _is_transient(e), e.outcome is Outcome.NOT_FOUND)
    )
