"""Any site with schema.org Recipe markup, or that recipe-scrapers knows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from crawlers.records import Link, Page, Recipe
from crawlers.schema_org import read_markup
from crawlers.sources.base import Source, declared_url
from crawlers.urls import origin_of, path_of, site_of, web_url, without_tracking

NOT_A_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|css|js|json|xml|rss|pdf|zip|gz|mp[34]|mov|webm|woff2?|docx?|xlsx?)$", re.I
)


class Site(Source):
    name = "site"
    only_recipes = False

    def seeds(self, sitemaps: list[str]) -> list[Link]:
        return [*super().seeds(sitemaps), Link(without_tracking(self.url))]

    def linked(self, page: Page) -> Iterator[Link]:
        base = web_url(page.html.xpath("//base/@href").get(""), page.url) or page.url
        references = page.html.xpath("//a[not(contains(@rel, 'nofollow'))]/@href | //link[@rel='next']/@href")
        for reference in dict.fromkeys(references.getall()):
            url = web_url(reference, base)
            if url and not NOT_A_PAGE.search(urlsplit(url).path) and (url := self.page_url(url)):
                yield Link(url)

    def recipes(self, page: Page) -> list[Recipe]:
        found = read_markup(page)
        if not found:
            return []
        main, *others = found
        url = self._canonical(page)
        # A page's further recipes count only if they have no page of their own, where they would be read anyway.
        parts = [recipe for recipe in others if recipe.url in (None, url, page.url)]
        return [
            replace(main, key=self._key(url), url=url),
            *(replace(recipe, key=f"{self._key(url)}#{recipe.title}", url=url) for recipe in parts),
        ]

    def _canonical(self, page: Page) -> str:
        url = declared_url(page)
        if url is None or (path_of(url) == "/" and path_of(page.url) != "/" and web_url(page.url)):
            url = page.url  # Some templates give the home page as every page's canonical URL.
        return without_tracking(self.unmirrored(url))

    def _key(self, url: str) -> str:
        """The path alone on the source's own site, so that ids outlast a change of its address."""
        address, mark, query = path_of(url).partition("?")
        path = (unquote(address, errors="backslashreplace").rstrip("/") or "/") + mark + query
        return path if origin_of(url) == origin_of(self.url) or self.is_own(url) else site_of(url) + path
