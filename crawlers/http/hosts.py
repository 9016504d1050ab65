"""The pace of requests to one site."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from crawlers.records import HostUnavailable, Kind, Outcome

MAX_CONCURRENCY = 8
MAX_WAIT = 600.0
LOCAL_SPEED_UP = 60


class Host:
    """Gives requests their turns, in order of arrival.

    With a delay, one request runs at a time and the delay counts from its end, so the site never sees less.
    Without one, requests overlap more with each good answer, and go back to one at a time at a refusal.
    """

    def __init__(self, name: str, *, local: bool) -> None:
        self.name = name
        self.local = local
        self.crawl_delay = 0.0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._active = 0
        self._concurrency = 1
        self._last_end = self._last_refusal = self._paused_until = float("-inf")
        self._refusals: Counter[Kind] = Counter()
        self._closed: str | None = None

    @asynccontextmanager
    async def slot(self, delay: float) -> AsyncIterator[float]:
        """Wait for a turn, and yield the time at which it began."""
        async with self._queue:
            await self._until_free(max(delay, self.crawl_delay))
            self._active += 1
        try:
            yield time.monotonic()
        finally:
            self._active -= 1
            self._last_end = time.monotonic()
            self._freed.set()

    async def _until_free(self, delay: float) -> None:
        while True:
            if self._closed:
                raise HostUnavailable(Outcome.BLOCKED, self._closed)
            wait = max(self._paused_until, self._last_end + delay) - time.monotonic()
            if wait <= 0 and self._active < (1 if delay else self._concurrency):
                return
            self._freed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(wait if wait > 0 else None):
                    await self._freed.wait()

    def accepted(self, kind: Kind, sent: float) -> None:
        """Note a good answer. An open sitemap does not show that a captcha on the pages has lifted."""
        if sent > self._last_refusal:
            self._refusals[kind] = 0
            self._concurrency = min(self._concurrency + 1, MAX_CONCURRENCY)

    def refused(self, kind: Kind, sent: float) -> int:
        """Note a refusal, and count those in a row. Requests that were under way together count as one."""
        if sent > self._last_refusal or not self._refusals[kind]:
            self._refusals[kind] += 1
            self._last_refusal = time.monotonic()
        self._concurrency = 1
        return self._refusals[kind]

    def scaled(self, seconds: float) -> float:
        """A wait of our own choosing, which is shorter for a server on this machine."""
        return seconds / LOCAL_SPEED_UP if self.local else seconds

    def pause(self, seconds: float) -> None:
        """Hold all requests back. A pause that is too long to sit out closes the host."""
        if seconds > MAX_WAIT:
            until = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(time.time() + seconds))
            raise self.close(f"{self.name} has blocked requests until {until} (Retry-After). Crawl again after that.")
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def slow_down(self, seconds: float) -> None:
        self._concurrency = 1
        self.pause(seconds)

    def close(self, reason: str) -> HostUnavailable:
        self._closed = reason
        self._freed.set()
        return HostUnavailable(Outcome.BLOCKED, reason)
