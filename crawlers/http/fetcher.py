"""Fetch one URL by the rules: the address guard, robots.txt, the host's pace, retries and redirects."""

import asyncio
import logging
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from protego import Protego
from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, DownloadTimeoutError, IgnoreRequest
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawlers.http.addresses import AddressGuard
from crawlers.http.blocks import is_challenge, retry_after
from crawlers.http.hosts import MAX_WAIT, Host
from crawlers.http.rules import Rules
from crawlers.limits import MAX_BYTES, too_large
from crawlers.opt_outs import AGENT
from crawlers.records import FetchError, HostUnavailable, Kind, Outcome, Page
from crawlers.sources.base import Source
from crawlers.store import Store
from crawlers.urls import origin_of, section_of, site_of, web_url
from crawlers.wayback import is_excluded

DEFAULT_DELAY = 1.0
ATTEMPTS = 4
MAX_REDIRECTS = 10
MAX_CHALLENGES = 3  # In a row, before the host is left alone
MAX_RATE_LIMITS = 5
FIRST_RETRY = 4.0  # Seconds, doubled each time
FIRST_BACK_OFF = 60.0
CATALOGUE_PATIENCE = 6  # An archive's index may take this many times as long as other downloads.
ROBOTS_LIFETIME = 24 * 3600
MAX_ROBOTS_BYTES = 512 * 1024

REDIRECTS = (301, 302, 303, 307, 308)
NOT_MODIFIED = 304
MISSING = (404, 410)
BAD_CERTIFICATE = re.compile("certificate verify failed|VerificationError")  # Twisted wraps these errors in lists.

log = logging.getLogger(__name__)


class _Transient(Exception):
    """Worth another attempt."""


@dataclass
class Network:
    """What the crawls of one process share, so that a host which several of them use is paced once."""

    download: Callable[[Request], Awaitable[Response]]
    hosts: dict[str, Host] = field(default_factory=dict)
    robots: dict[str, tuple[float, Protego | HostUnavailable]] = field(default_factory=dict)
    robots_locks: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))


class Fetcher:
    """`is_paced` says that the source's own requests take turns."""

    def __init__(self, network: Network, source: Source, rules: Rules, store: Store) -> None:
        self._download, self._hosts = network.download, network.hosts
        self._robots, self._robots_locks = network.robots, network.robots_locks
        self._source = source
        self._rules = rules
        self._store = store
        self._guard = AddressGuard(rules.trusted_hosts)
        self._closed_sections: set[str] = set()
        self._met: set[str] = set()
        self._cookies: CookieJar | None = None  # Scrapy's middleware would download the list of public suffixes.
        self.is_paced = False

    async def fetch(
        self, url: str, kind: Kind, conditions: Mapping[str, Mapping[str, str]], *, obey_robots: bool = True
    ) -> Page:
        """The answer at the end of the redirects, with status 200 or 304. Any other raises FetchError."""
        if kind is Kind.INDEX and section_of(url) in self._closed_sections - {"/"}:
            raise FetchError(Outcome.BLOCKED, "not asked for, as the site blocked another listing like it")
        visited: list[str] = []
        while url not in visited[:-1] and len(visited) <= MAX_REDIRECTS:
            visited.append(url)
            if obey_robots and not (await self.robots(url)).can_fetch(url, AGENT):
                raise FetchError(Outcome.DISALLOWED, "robots.txt forbids it")
            page = await self._with_retries(url, kind, conditions.get(url, {}))
            if page.status not in REDIRECTS:
                return _successful(self._source.unwrapped(page))
            location = page.headers.get("location", "")
            target = web_url(location, url)
            if target is None:
                problem = f"it redirects to {location[:200]}, which is not a web address"
                raise FetchError(Outcome.ADDRESS_REFUSED, problem)
            url = self._source.redirected(url, target, kind)
        raise FetchError(Outcome.FAILED, "its redirects never end")

    async def robots(self, url: str) -> Protego:
        """The rules of the URL's host. Where they cannot be read, the host is postponed to the next crawl."""
        origin = origin_of(self._source.address(url))
        async with self._robots_locks[origin]:
            if origin not in self._robots or self._robots[origin][0] < time.monotonic():
                self._robots[origin] = (time.monotonic() + ROBOTS_LIFETIME, await self._read_robots(url))
        robots = self._robots[origin][1]
        if isinstance(robots, HostUnavailable):
            raise HostUnavailable(robots.outcome, str(robots))
        return robots

    async def _read_robots(self, url: str) -> Protego | HostUnavailable:
        location = f"{origin_of(url)}/robots.txt"
        try:
            page = await self.fetch(location, Kind.INDEX, {}, obey_robots=False)
        except HostUnavailable as stop:
            return stop
        except FetchError as failure:
            if failure.outcome in (Outcome.FAILED, Outcome.BLOCKED):
                problem = f"{self._source.address(location)} cannot be read ({failure}), so that host is postponed"
                return HostUnavailable(failure.outcome, f"{problem}. Check the address, or try again later.")
            page = Page(location, b"")
        robots = Protego.parse(page.body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", errors="replace"))
        host, _ = await self._admit(self._source.address(url))
        rate = robots.request_rate(AGENT)
        delay = max(robots.crawl_delay(AGENT) or 0, rate.seconds / max(rate.requests, 1) if rate else 0)
        if delay > MAX_WAIT:
            problem = f"{host.name} asks for {delay:.0f} s between requests"
            return HostUnavailable(Outcome.DISALLOWED, f"{problem}. Import saved pages.")
        if delay > max(host.crawl_delay, DEFAULT_DELAY):
            log.info("%s asks for %g s between requests", host.name, delay)
        host.crawl_delay = max(host.crawl_delay, delay)
        self.is_paced |= bool(delay and self._source.is_own(url))
        return robots

    async def _admit(self, address: str) -> tuple[Host, bool]:
        """The host of an address that passes the guard, and whether it is a public one."""
        is_local, is_public = await self._guard.admit(address)
        name = site_of(address)
        if name not in self._hosts:
            self._hosts[name] = Host(name, local=is_local)
        if name not in self._met:
            self._met.add(name)
            self._hosts[name].pause(self._store.paused_until(name) - time.time())
        return self._hosts[name], is_public

    async def _with_retries(self, url: str, kind: Kind, headers: Mapping[str, str]) -> Page:
        address, headers = self._source.address(url), {**headers, **self._source.headers(url)}
        timeout = self._rules.timeout * (CATALOGUE_PATIENCE if self._source.archived and kind is Kind.INDEX else 1)
        failures = 0
        for _ in range(ATTEMPTS + MAX_RATE_LIMITS):
            host, public = await self._admit(address)
            delay = self._delay(url, host)
            self.is_paced |= bool(delay and kind is not Kind.PHOTO)
            try:
                async with host.slot(delay) as sent:
                    page = await self._request(url, _request(address, kind, headers, timeout, direct=not public), kind)
                    if self._accept(page, kind, host, sent):
                        return page
            except _Transient as error:
                failures += 2 if isinstance(error.__cause__, DownloadTimeoutError) else 1  # Time-outs are dear.
                if failures >= ATTEMPTS:
                    raise FetchError(Outcome.FAILED, str(error)) from error
                await asyncio.sleep(host.scaled(FIRST_RETRY * 2 ** (failures - 1)))
        raise FetchError(Outcome.BLOCKED, "too many requests")

    def _delay(self, url: str, host: Host) -> float:
        """A source's own limits hold on a mirror too. A setting can lower them only on this machine."""
        limit = self._source.delay(url) or 0
        if self._rules.delay is None:
            return limit or (0 if host.local else DEFAULT_DELAY)
        return self._rules.delay if host.local else max(self._rules.delay, limit)

    async def _request(self, url: str, request: Request, kind: Kind) -> Page:
        if self._cookies is not None and self._source.is_own(url):
            self._cookies.add_cookie_header(request)
        try:
            response = await self._download(request)
        except DownloadTimeoutError as error:
            raise _Transient(f"a time-out after {request.meta['download_timeout']:g} s") from error
        except (DownloadCancelledError, IgnoreRequest) as error:  # Scrapy's ways to say: too large, sent or unpacked
            raise too_large(kind) from error
        except Exception as error:  # Sockets, TLS and the decompressors each have errors of their own.
            raise _Transient(_error_text(error)) from error
        headers = {
            name.decode("latin-1").lower(): b"\n".join(values).decode(errors="replace")
            for name, values in response.headers.items()
        }
        page = Page(url, response.body, headers, response.status)
        # The site's own cookies are kept, but never one that a challenge hands out.
        if "set-cookie" in headers and self._source.is_own(url) and not (self._source.archived or is_challenge(page)):
            self._cookies = CookieJar() if self._cookies is None else self._cookies
            self._cookies.extract_cookies(response, request)
        return page

    def _accept(self, page: Page, kind: Kind, host: Host, sent: float) -> bool:
        """Whether the answer stands. False means: ask again, now that the whole host has been made to wait."""
        if "memento-datetime" in page.headers and self._source.archived:
            host.accepted(kind, sent)  # A captured error or captcha says nothing about the archive.
            return True
        if is_excluded(page):
            raise FetchError(Outcome.EXCLUDED, "the archive excludes it")
        if self._source.asks_to_slow_down(page):
            problem = f"HTTP {page.status}, too many requests"
            self._back_off(page, host, host.refused(kind, sent), MAX_RATE_LIMITS, problem)
            return False
        if is_challenge(page):
            problem = f"a captcha or block page, HTTP {page.status}"
            if kind is Kind.INDEX:
                self._closed_sections.add(section_of(page.url))
            self._back_off(page, host, host.refused(kind, sent), MAX_CHALLENGES, problem)
            raise FetchError(Outcome.BLOCKED, f"blocked by {problem}")
        if page.status >= 500 or page.status == 408:
            self._honour_retry_after(page, host)
            raise _Transient(f"HTTP {page.status}")
        if page.status == 403 and kind is Kind.PAGE:  # It may be this page alone, so the spider decides when to stop.
            self._honour_retry_after(page, host)
            host.slow_down(host.scaled(FIRST_RETRY))
        if page.status < 300 or page.status in (NOT_MODIFIED, *MISSING):  # A redirect may yet lead to a captcha.
            host.accepted(kind, sent)
        return True

    def _back_off(self, page: Page, host: Host, refusals: int, most: int, problem: str) -> None:
        asked = self._honour_retry_after(page, host)
        if refusals >= most:
            raise host.close(
                f"{host.name} has blocked the crawler ({problem}; {refusals} times in a row, last at {page.url}). "
                "dishlens does not evade a block. Try again later, or import saved pages or WARC files."
            )
        if not asked:
            seconds = host.scaled(FIRST_BACK_OFF * 2 ** (refusals - 1))
            log.info("%s answered with %s; waiting %.0f s", host.name, problem, seconds)
            host.pause(seconds)

    def _honour_retry_after(self, page: Page, host: Host) -> bool:
        seconds = retry_after(page)
        if seconds is not None:
            self._store.pause(host.name, time.time() + seconds)
            host.pause(seconds)
        return seconds is not None


def _request(address: str, kind: Kind, headers: Mapping[str, str], timeout: float, *, direct: bool) -> Request:
    meta: dict[str, object] = {"download_maxsize": MAX_BYTES[kind], "download_timeout": timeout}
    if direct:
        meta["proxy"] = None  # A proxy from the environment is for public hosts.
    return Request(address, headers=dict(headers), meta=meta)


def _error_text(error: Exception) -> str:
    text = f"{type(error).__name__}: {str(error)[:200]}"
    return f"its TLS certificate cannot be verified, {text}" if BAD_CERTIFICATE.search(text) else text


def _successful(page: Page) -> Page:
    if page.status in (200, 203, NOT_MODIFIED):
        return page
    if page.status in MISSING:
        raise FetchError(Outcome.NOT_FOUND, f"HTTP {page.status}")
    if page.status in (401, 403, 451) and "memento-datetime" not in page.headers:
        raise FetchError(Outcome.FORBIDDEN, f"blocked with HTTP {page.status}")
    raise FetchError(Outcome.UNREADABLE, f"HTTP {page.status}")
