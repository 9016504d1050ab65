"""The crawl of one site. It takes its work from a durable frontier, as Scrapy's own queue does not survive a kill."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from crawlers import opt_outs
from crawlers.http.blocks import is_challenge
from crawlers.http.fetcher import NOT_MODIFIED, Fetcher, Network
from crawlers.http.hosts import MAX_CONCURRENCY
from crawlers.http.rules import Rules
from crawlers.mapping.photos import THUMBNAIL_WIDTH, width_of
from crawlers.records import FetchError, HostUnavailable, Kind, Link, Outcome, Page, Recipe, Visit
from crawlers.sitemaps import is_sitemap
from crawlers.sources.base import Source
from crawlers.store import Store
from crawlers.urls import origin_of, web_url

MAX_IN_FLIGHT = 16  # No page is begun beside more visits than these, so that photos keep up.
MAX_PACED_PAGES = 2  # Where requests take turns, more would only make the photos wait.
MAX_PHOTOS_IN_FLIGHT = 64 * MAX_CONCURRENCY
LAST_SHARE, LAST_SECONDS = 0.1, 60  # The end of a time budget is for the photos of the recipes already taken.
SECONDS_BETWEEN_LINES = 10

# How many pages in a row may end like this before the site is taken to be closed to us, or down.
MAX_STREAKS = {Outcome.FORBIDDEN: 10, Outcome.FAILED: 50}
# Links can go on for ever, as in a calendar, or where each visit gets a new session id.
MAX_FRUITLESS_PAGES = 1000
# So can sitemaps. Past this depth, and this many in a row without a recipe, they lead to no further ones.
USUAL_SITEMAP_DEPTH, MAX_FRUITLESS_SITEMAPS = 4, 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """`deadline` is in seconds since the epoch."""

    source: Source
    store: Store
    rules: Rules
    photos_only: bool = False
    deadline: float | None = None


class SiteCrawl:
    def __init__(self, job: Job, network: Network) -> None:
        self.source, self.store, self.rules, self.photos_only = job.source, job.store, job.rules, job.photos_only
        self._fetcher = Fetcher(network, job.source, job.rules, job.store)
        self._deadline = job.deadline
        self._last_page = job.deadline and job.deadline - min(LAST_SECONDS, LAST_SHARE * (job.deadline - time.time()))
        self._following = False
        self._fruitless = self._fruitless_sitemaps = 0
        self._depths: dict[str, int] = {}
        self._dishes: set[int] = set()
        self._warnings: set[str] = set()
        self._visited: Counter[Kind] = Counter()
        self._busy: dict[Kind, set[str]] = {kind: set() for kind in Kind}
        self._photos_by_origin: Counter[str] = Counter()
        self._shown = time.monotonic()
        self._streaks: Counter[Outcome] = Counter()
        self._stop: HostUnavailable | None = None

    async def run(self) -> HostUnavailable | None:
        """What stopped it, if anything. At the deadline, the visits under way are left due."""
        try:
            async with asyncio.timeout(self._deadline and self._deadline - time.time()):
                await (self._drain() if self.photos_only else self._crawl())
        except TimeoutError:
            self.store.apply_pending()
            self.store.out_of_time = True
        return self._stop

    async def _crawl(self) -> None:
        robots = await self._fetcher.robots(self.source.home)
        sitemaps = [url for line in robots.sitemaps if (url := web_url(line, self.source.home))]
        self.store.start(self.source.seeds(sitemaps))
        await self._drain()
        if self._wants_pages():
            await self._revisit()
        if self._wants_pages():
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
        finished: asyncio.Queue[asyncio.Task[None]] = asyncio.Queue()
        try:
            while True:
                for visit in self._next():
                    self._note(visit, +1)
                    in_flight[task := asyncio.create_task(self._visit(visit))] = visit
                    task.add_done_callback(finished.put_nowait)
                if not in_flight:
                    return
                for task in [await finished.get(), *(finished.get_nowait() for _ in range(finished.qsize()))]:
                    self._note(in_flight.pop(task), -1)
                    task.result()
                self._show_progress()
        finally:
            for task in in_flight:
                task.cancel()

    def _note(self, visit: Visit, change: int) -> None:
        """That a visit begins, or ends."""
        self._busy[visit.kind] ^= {visit.url}
        self._visited[visit.kind] += change < 0
        if visit.kind is Kind.PHOTO:
            self._photos_by_origin[origin_of(visit.url)] += change

    def _show_progress(self) -> None:
        if time.monotonic() - self._shown >= SECONDS_BETWEEN_LINES:
            self._shown = time.monotonic()
            log.info("Visited %d pages and %d photos", self._visited[Kind.PAGE], self._visited[Kind.PHOTO])

    def _next(self) -> Iterator[Visit]:
        """The photos of recipes already taken are fetched whatever else ends the crawl, from many hosts at once."""
        photos, pages, indexes = (self._busy[kind] for kind in (Kind.PHOTO, Kind.PAGE, Kind.INDEX))
        for visit in self.store.take_photos(photos, lambda origin: self._photos_by_origin[origin] < MAX_CONCURRENCY):
            yield visit
            if len(photos) >= MAX_PHOTOS_IN_FLIGHT:
                break
        most = MAX_PACED_PAGES if self._fetcher.is_paced else MAX_IN_FLIGHT - len(photos)
        is_behind = self._fetcher.is_paced and len(photos) >= MAX_CONCURRENCY
        while len(pages) + len(indexes) < most and not is_behind and self._wants_pages():
            if not (taken := self.store.take([Kind.PAGE] if indexes else [Kind.PAGE, Kind.INDEX], pages | indexes)):
                return
            yield taken

    def _wants_pages(self) -> bool:
        if self._last_page and time.time() > self._last_page:
            self.store.out_of_time = True
        expected = len(self._busy[Kind.PAGE]) * self.source.recipes_per_page
        return not (self.photos_only or self._stop or self.store.out_of_time) and expected < self.store.remaining

    async def _visit(self, visit: Visit) -> None:
        """Try the link's addresses until one serves. A thumbnail serves only if no larger photo does."""
        errors: list[FetchError] = []
        thumbnails: list[tuple[int, str, Page]] = []
        addresses = visit.addresses or (visit.url,)
        for address in addresses:
            if self._stop and visit.kind is not Kind.PHOTO:
                return
            try:
                page = await self._fetcher.fetch(web_url(address) or address, visit.kind, visit.conditions)
                has_choice = visit.kind is Kind.PHOTO and addresses[1:] and not self.source.archived
                if has_choice and 0 < (width := width_of(page.body)) < THUMBNAIL_WIDTH:
                    opt_outs.refuse_if_marked(page, self.rules.opt_outs)
                    thumbnails.append((width, address, page))
                    continue
                is_last = address == addresses[-1] and not any(map(_is_transient, errors))
                self._save(visit, address, page, last=is_last)
                self._count(visit, None)
                return
            except FetchError as error:
                errors.append(error)
                if isinstance(error, HostUnavailable):
                    self._note_stop(error, visit.kind, address)
            if errors[-1].outcome in (Outcome.OPTED_OUT, Outcome.DISALLOWED):
                thumbnails.clear()
                break
        for _, address, page in sorted(thumbnails, key=lambda each: -each[0]):
            try:
                self._save(visit, address, page, last=True)
                return
            except FetchError as error:
                errors.append(error)
        worst = _most_informative(errors)
        self.store.save_failure(visit, worst)
        self._count(visit, worst)

    def _note_stop(self, stop: HostUnavailable, kind: Kind, address: str) -> None:
        """The source's own site ends the crawl. Another host that is closed to us is only named, once."""
        is_block = stop.outcome is Outcome.BLOCKED and not self.photos_only
        if self.source.is_own(address) and (is_block or kind is not Kind.PHOTO):
            self._stop = self._stop or stop
        else:
            self._warn(str(stop))

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            log.warning("%s", text)

    def _save(self, visit: Visit, address: str, page: Page, *, last: bool) -> None:
        if visit.kind is Kind.PHOTO:
            opt_outs.refuse_if_marked(page, self.rules.opt_outs)
        if page.status == NOT_MODIFIED:
            self._save_unchanged(visit)
        elif visit.kind is Kind.PHOTO:
            self.store.save_photo(visit, address, page)
        else:
            parsed = self.source.read(page, visit.kind)
            if self.source.archived and not (parsed.recipes or parsed.is_index) and is_challenge(page):
                raise FetchError(Outcome.ARCHIVED_CHALLENGE, "the archive holds a captcha or a bot check in its place")
            if visit.kind is Kind.PAGE and not (parsed.recipes or last):
                raise FetchError(Outcome.NO_RECIPE, parsed.problem or "the page holds no recipe")
            if parsed.is_index:
                parsed = replace(parsed, links=self._within_depth(visit, page, parsed.links))
            elif parsed.recipes:
                self._fruitless_sitemaps = 0
            self.store.save_page(visit, page, parsed, self._followed(visit, page))
            if self._following and visit.new:
                self._watch_for_trap(parsed.recipes)

    def _within_depth(self, visit: Visit, page: Page, links: Iterable[Link]) -> Iterator[Link]:
        depth = self._depths.pop(visit.url, 0) + 1 if is_sitemap(page) else 0
        self._fruitless_sitemaps += bool(depth)
        is_trap = depth > USUAL_SITEMAP_DEPTH and self._fruitless_sitemaps > MAX_FRUITLESS_SITEMAPS
        for link in links:
            if link.kind is Kind.INDEX and is_trap:
                self._warn("Sitemaps lead to ever more sitemaps and to no new recipe, so no more are followed")
                continue
            if link.kind is Kind.INDEX:
                self._depths[link.url] = depth
            yield link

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
            listed = self._within_depth(visit, page, self.source.listed(page)) if is_index else ()
            self.store.save_unchanged(visit, listed, self._followed(visit, page))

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
