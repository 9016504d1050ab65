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
from crawlers.records import Kind, Link, Miss, Outcome, Page, Recipe, Stop, Visit
from crawlers.sitemaps import is_sitemap
from crawlers.sources.base import Source
from crawlers.store import Store
from crawlers.urls import web_url

MOST_UNDER_WAY = 16
SECONDS_BETWEEN_LINES = 10

# How many pages in a row may end like this before the site is taken to be closed to us, or down.
LONGEST_STREAKS = {Outcome.FORBIDDEN: 10, Outcome.FAILED: 50}
# Links can go on for ever, as in a calendar, or where each visit gets a new session id.
MOST_BARREN_PAGES = 1000

log = logging.getLogger(__name__)


def run_spider(source: Source, store: Store, rules: Rules, *, photos_only: bool = False) -> None:
    """Crawl to the end, or raise Stop. Scrapy's reactor allows one call per process."""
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
        self._barren = 0
        self._dishes: set[int] = set()
        self._warnings: set[str] = set()
        self._visited: Counter[Kind] = Counter()
        self._shown = time.monotonic()
        self._streaks: Counter[Outcome] = Counter()
        self._stop: Stop | None = None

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
        self.store.settle()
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
        under_way: dict[asyncio.Task[None], Visit] = {}
        while True:
            while len(under_way) < MOST_UNDER_WAY and (visit := self._next(list(under_way.values()))):
                under_way[asyncio.create_task(self._visit(visit))] = visit
            if not under_way:
                return
            done, _ = await asyncio.wait(under_way, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                self._visited[under_way.pop(task).kind] += 1
                task.result()
            self._show_progress()

    def _show_progress(self) -> None:
        if time.monotonic() - self._shown >= SECONDS_BETWEEN_LINES:
            self._shown = time.monotonic()
            log.info("Visited %d pages and %d photos", self._visited[Kind.PAGE], self._visited[Kind.PHOTO])

    def _next(self, under_way: list[Visit]) -> Visit | None:
        """The photos of recipes already taken are fetched whatever ends the crawl."""
        kinds = [Kind.PHOTO]
        if self._wants_pages(under_way):
            kinds.append(Kind.PAGE)
            if all(visit.kind is not Kind.INDEX for visit in under_way):
                kinds.append(Kind.INDEX)
        return self.store.take(kinds, [visit.url for visit in under_way])

    def _wants_pages(self, under_way: list[Visit]) -> bool:
        expected = sum(visit.kind is Kind.PAGE for visit in under_way) * self.source.recipes_per_page
        return not (self.photos_only or self._stop) and expected < self.store.room

    async def _visit(self, visit: Visit) -> None:
        """Try the link's addresses until one serves. If none does, a failure that may pass is the one to record."""
        misses: list[Miss] = []
        addresses = visit.addresses or (visit.url,)
        for address in addresses:
            if self._stop and visit.kind is not Kind.PHOTO:
                return
            try:
                page = await self._fetcher.fetch(web_url(address) or address, visit.kind, visit.conditions)
                self._save(visit, page, last=address == addresses[-1] and not _passing(misses))
                self._count(visit, None)
                return
            except Miss as miss:
                misses.append(miss)
                if isinstance(miss, Stop):
                    self._note_stop(miss, visit.kind, address)
            if misses[-1].outcome in (Outcome.OPTED_OUT, Outcome.DISALLOWED):
                break
        worst = misses[-1] if misses[-1].outcome is Outcome.OPTED_OUT else _passing(misses) or _telling(misses)
        self.store.save_miss(visit, worst)
        self._count(visit, worst)

    def _note_stop(self, stop: Stop, kind: Kind, address: str) -> None:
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
            reading = self.source.read(page, visit.kind)
            if visit.kind is Kind.PAGE and not (reading.recipes or last):
                raise Miss(Outcome.NO_RECIPE, reading.problem or "the page holds no recipe")
            self.store.save_page(visit, page, reading, self._followed(visit, page))
            if self._following and visit.new:
                self._watch_for_trap(reading.recipes)

    def _watch_for_trap(self, recipes: list[Recipe]) -> None:
        dishes = {hash((recipe.title, *recipe.ingredients)) for recipe in recipes}
        self._barren = self._barren + 1 if dishes <= self._dishes else 0
        self._dishes |= dishes
        if self._barren >= MOST_BARREN_PAGES:
            self._following = False
            log.warning("Links led to %d pages in a row without a new recipe, so no more are followed", self._barren)

    def _save_unchanged(self, visit: Visit) -> None:
        """What an unchanged page lists is still listed, so its stored form is read again."""
        if not visit.conditions:
            raise Miss(Outcome.FAILED, "HTTP 304 to a request without conditions")
        page = self.store.stored(visit.url)
        if page is None:
            self.store.save_unchanged(visit, (), ())
        else:
            is_index = visit.kind is Kind.INDEX or is_sitemap(page)
            self.store.save_unchanged(visit, self.source.listed(page) if is_index else (), self._followed(visit, page))

    def _followed(self, visit: Visit, page: Page) -> Iterable[Link]:
        return self.source.linked(page) if self._following and visit.kind is Kind.PAGE else ()

    def _count(self, visit: Visit, miss: Miss | None) -> None:
        """Stop at a streak of failures. Pages that failed before say nothing new about the site."""
        if visit.kind is not Kind.PAGE or visit.failed_before:
            return
        if miss is None:
            self._streaks.clear()
        elif miss.outcome in LONGEST_STREAKS:
            self._streaks[miss.outcome] += 1
            if self._streaks[miss.outcome] >= LONGEST_STREAKS[miss.outcome]:
                state = "has blocked the crawler" if miss.outcome is Outcome.FORBIDDEN else "seems to be down"
                evidence = f"{self._streaks[miss.outcome]} pages in a row gave {miss}, last {visit.url}"
                self._stop = self._stop or Stop(miss.outcome, f"The site {state}: {evidence}. Try again later.")


def _passing(misses: list[Miss]) -> Miss | None:
    return next((miss for miss in misses if miss.outcome in (Outcome.FAILED, Outcome.BLOCKED)), None)


def _telling(misses: list[Miss]) -> Miss:
    return next((miss for miss in misses if miss.outcome is not Outcome.NOT_FOUND), misses[0])
