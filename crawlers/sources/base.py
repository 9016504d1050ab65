"""What every source has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import urlsplit

from crawlers import opt_outs
from crawlers.records import NO_INGREDIENTS, FetchError, Kind, Link, Outcome, Page, ParsedPage, Recipe
from crawlers.schema_org import markup_fault
from crawlers.sitemaps import is_sitemap, sitemap_links
from crawlers.urls import host_of, origin_of, path_of, site_of, without_tracking


class Source(ABC):
    """Knows one site: where to start, and how to read a page. It neither fetches nor stores.

    All its URLs are the live site's. Only a request goes to the mirror, so nothing stored depends on the mirror.
    """

    name: ClassVar[str]
    domain: ClassVar[str | None] = None  # Pages under it are read by this class.
    start_url: ClassVar[str] = ""
    archived: ClassVar[bool] = False  # Pages are captures: they never change, and a 404 deletes nothing.
    only_recipes: ClassVar[bool] = True  # Every page that is listed should hold a recipe.
    recipes_per_page: ClassVar[int] = 1  # Roughly; it keeps a crawl with a limit from fetching too far ahead.

    def __init__(self, url: str | None = None, mirror: str | None = None) -> None:
        self.url = url or self.start_url
        self.mirror = mirror.rstrip("/") if mirror else None

    @property
    def home(self) -> str:
        """Where its pages are asked for."""
        return self.url

    def to_spec(self) -> tuple[Any, ...]:
        return self.name, self.url, self.mirror

    @abstractmethod
    def recipes(self, page: Page) -> list[Recipe]:
        """The recipes on a page, its own first."""

    def seeds(self, sitemaps: list[str]) -> list[Link]:
        """Where a crawl starts, given the sitemaps that robots.txt names."""
        return [Link(self.unmirrored(url), Kind.INDEX) for url in sitemaps or [f"{origin_of(self.url)}/sitemap.xml"]]

    def listed(self, page: Page) -> Iterable[Link]:
        """The pages and further indexes that an index lists."""
        for link in sitemap_links(page):
            if link.kind is Kind.INDEX:
                yield replace(link, url=self.unmirrored(link.url))
            elif url := self.page_url(link.url):
                yield replace(link, url=url)

    def linked(self, page: Page) -> Iterator[Link]:
        """The pages that a page links to. They are followed only where indexes lead to no recipe."""
        return iter(())

    def page_url(self, url: str) -> str | None:
        """The one spelling of a page's URL; None if the page is not to be fetched."""
        url = without_tracking(self.unmirrored(url))
        return url if self.is_own(url) else None

    def redirected(self, url: str, target: str, kind: Kind) -> str:
        """Where to go when `url` redirects to `target`. Photos and sitemaps may live on other hosts."""
        if kind is Kind.PAGE and not self.is_own(target):
            raise FetchError(Outcome.OFF_SITE, f"it redirects to another site, {origin_of(target)}")
        return self.unmirrored(target)

    def delay(self, url: str) -> float | None:
        """The seconds that the site wants before a request, if it has a limit that robots.txt does not give."""
        return None

    def headers(self, url: str) -> dict[str, str]:
        """What the request for `url` needs beside its address."""
        return {}

    def asks_to_slow_down(self, page: Page) -> bool:
        return page.status == 429

    def unwrapped(self, page: Page) -> Page:
        """The site's own answer, where an archive sends that inside one of its own."""
        return page

    def photo_name(self, url: str) -> str:
        """What all of one photo's addresses share, by which it is found among saved responses."""
        return site_of(url) + path_of(url)

    def read(self, page: Page, kind: Kind = Kind.PAGE) -> ParsedPage:
        if kind is Kind.INDEX or is_sitemap(page):
            return ParsedPage(links=self.listed(page), is_index=True)
        try:
            found = self.recipes(page)
        except Exception as error:  # One odd page must not end a crawl. Many of them fail the layout check.
            return ParsedPage(problem=f"the parser failed: {error!r}")
        directives = tuple(sorted(opt_outs.in_page(page))) if found else ()
        recipes = [replace(recipe, opt_outs=directives) for recipe in found if recipe.ingredients]
        if found and not found[0].ingredients:
            return ParsedPage(recipes, problem=markup_fault(page) or NO_INGREDIENTS)
        lack = "the page holds no recipe" if self.only_recipes else None
        return ParsedPage(recipes, problem=None if found else markup_fault(page) or lack)

    def is_own(self, url: str) -> bool:
        return site_of(self.unmirrored(url)) == site_of(self.url)

    def unmirrored(self, url: str) -> str:
        """The live URL for one that names the mirror."""
        if not self.mirror or origin_of(url) != origin_of(self.mirror):
            return url
        return origin_of(self.home) + path_of(url).removeprefix(urlsplit(self.mirror).path)

    def address(self, url: str) -> str:
        """Where the request for `url` goes. With a mirror, that is always the mirror's host."""
        if not self.mirror or host_of(url) == host_of(self.mirror) != host_of(self.home):
            return url
        folder = urlsplit(self.mirror).path
        return f"{self.mirror}/{path_of(url).removeprefix(f'{folder}/').removeprefix('/')}"
