"""What a crawl needs from storage. Each `save` commits the result together with the crawl's progress."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Protocol

from crawlers.records import FetchError, Kind, Link, Page, ParsedPage, Visit


class Store(Protocol):
    out_of_time: bool  # The crawl sets it.

    @property
    def remaining(self) -> float:
        """How many more recipes this crawl may take."""

    def start(self, seeds: Iterable[Link]) -> None:
        """Queue the seeds, beside what earlier crawls left undone or failed at."""

    def follow(self, links: Iterable[Link]) -> None:
        """Queue links found on a page."""

    def take(self, kinds: Collection[Kind], busy: Collection[str]) -> Visit | None:
        """The most urgent link of these kinds. It stays queued until its result is saved."""

    def take_photos(self, busy: Collection[str], has_room: Callable[[str], bool]) -> Iterator[Visit]:
        """The due photos, one by one, but those of an origin only while it has room."""

    def queue_known(self, *, for_links: bool) -> None:
        """Queue the known pages for which no index vouches: those with recipes, or all of them for their links."""

    def queue_blocked(self) -> None:
        """Queue the pages at which this crawl met a block."""

    def apply_pending(self) -> None:
        """Judge the pages read as a whole, and apply the changes that waited for that. It may queue photos."""

    def indexes_lead_to_recipes(self) -> bool: ...

    def pages_read(self) -> Iterator[Page]:
        """The stored pages that this crawl, or a killed one that it continues, has visited."""

    def stored(self, url: str) -> Page | None:
        """The last response to a link."""

    def save_page(self, visit: Visit, page: Page, parsed: ParsedPage, followed: Iterable[Link]) -> None: ...

    def save_photo(self, visit: Visit, address: str, page: Page) -> None:
        """Raises FetchError unless the body decodes as a photo."""

    def save_unchanged(self, visit: Visit, listed: Iterable[Link], followed: Iterable[Link]) -> None: ...

    def save_failure(self, visit: Visit, failure: FetchError) -> None: ...

    def paused_until(self, site: str) -> float:
        """The time before which a site asked for no requests, in seconds since the epoch."""

    def pause(self, site: str, until: float) -> None: ...
