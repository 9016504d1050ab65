"""Any site with schema.org Recipe markup, or that recipe-scrapers knows."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from crawlers.records import Link, Page, Recipe
from crawlers.schema_org import read_markup
from crawlers.sources.base import Source
from crawlers.urls import path_of, site_of, web_url, without_tracking
from crawlers.wayback import original_of

NO_SITE = "https://saved.invalid/"  # Stands before the file name of a saved page that does not say where it is from.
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
        page = replace(page, url=original) if (original := original_of(page.url)) != page.url else page
        found = read_markup(page)
        if not found:
            return []
        main, *others = found
        url = self._canonical(page)
        if url and self._is_listing(url, found):
            return [replace(recipe, key=self._key(without_tracking(recipe.url or "")), own=False) for recipe in found]
        key = self._key(url) if url else _content_key(main)
        # A page's further recipes count only if they have no page of their own, where they would be read anyway.
        parts = [recipe for recipe in others if recipe.url is None or path_of(recipe.url) == path_of(url or page.url)]
        return [replace(main, key=key, url=url), *(replace(part, key=f"{key}#{part.title}", url=url) for part in parts)]

    def _is_listing(self, url: str, found: list[Recipe]) -> bool:
        """Whether it is a home page or a listing, whose recipes all name pages of their own."""
        homes = {self._key(without_tracking(recipe.url or url)) for recipe in found} - {self._key(url)}
        return len(homes) == len(found) and (len(found) > 1 or path_of(url) == "/")

    def _canonical(self, page: Page) -> str | None:
        url = page.declared_url
        if url is None or (path_of(url) == "/" and path_of(page.url) != "/"):
            url = page.url  # Some templates give the home page as every page's canonical URL.
        return None if url.startswith(NO_SITE) else without_tracking(self.unmirrored(url))

    def _key(self, url: str) -> str:
        """The path alone on the source's own site, so that ids outlast a change of its address."""
        address, mark, query = path_of(url).partition("?")
        path = (unquote(address, errors="backslashreplace").rstrip("/") or "/") + mark + query
        return path if self.is_own(url) else site_of(url) + path


def _content_key(recipe: Recipe) -> str:
    return hashlib.sha256(json.dumps([recipe.title, recipe.ingredients]).encode()).hexdigest()[:16]
