"""Yummly, which closed in 2024, from the Wayback Machine's captures."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from crawlers import wayback
from crawlers.records import FetchError, Kind, Link, Outcome, Page, Recipe
from crawlers.schema_org import read_markup
from crawlers.sources.base import Source
from crawlers.sources.yummly_data import RECIPE_URL, api_recipes, key_in, state_recipes
from crawlers.text import tidy_all
from crawlers.urls import host_of, is_under, path_of, site_of, web_url

PREFIX = "yummly.com/recipe/"
LAST_YEAR = "2024"
SIZE_SUFFIX = re.compile(r"=[swh][0-9]+[\w-]*$")


class Yummly(Source):
    name = "yummly"
    domain = "yummly.com"
    start_url = f"{wayback.HOME}/"
    archived = True
    recipes_per_page = 30

    def seeds(self, sitemaps: list[str]) -> list[Link]:
        return [Link(wayback.catalogue_url(PREFIX), Kind.INDEX)]

    def listed(self, page: Page) -> Iterator[Link]:
        """A link for each recipe. Its older captures stand by, as the newest may be a bot challenge."""
        captures, resume_key = wayback.read_catalogue(page)
        by_key = defaultdict(list)
        for capture in captures:
            if key := key_in(capture.original):
                by_key[key].append(capture)
        for key, found in by_key.items():
            addresses = tuple(sorted({url for capture in found if (url := web_url(capture.url))}, reverse=True))
            yield Link(RECIPE_URL + key, Kind.PAGE, max(capture.timestamp for capture in found), addresses)
        if resume_key:
            yield Link(wayback.catalogue_url(PREFIX, resume_key), Kind.INDEX)

    def page_url(self, url: str) -> str | None:
        key = key_in(url)
        return RECIPE_URL + key if key else None

    def redirected(self, url: str, target: str, kind: Kind) -> str:
        """Stay on raw captures. A captured redirect may name the live site, which now belongs to someone else."""
        if capture := wayback.capture_at(target):
            return capture.url
        before = wayback.capture_at(url)
        if before is None:
            return super().redirected(url, target, kind)
        if self.is_own(target):
            target = web_url(path_of(target), before.original) or target
        if kind is Kind.PAGE and key_in(target) is None:
            raise FetchError(Outcome.OFF_SITE, f"the capture redirects to {target}")
        return wayback.Capture(before.timestamp, target).url

    def delay(self, url: str) -> float | None:
        if url.startswith(wayback.CATALOGUE):
            return wayback.CATALOGUE_DELAY
        return wayback.CAPTURE_DELAY if url.startswith(wayback.HOME) else None

    def photo_name(self, url: str) -> str:
        url = wayback.original_of(url)
        return SIZE_SUFFIX.sub("", site_of(url) + path_of(url))

    def recipes(self, page: Page) -> list[Recipe]:
        capture = wayback.capture_at(page.url)
        original = replace(page, url=capture.original) if capture else page
        found = api_recipes(original) or _page_recipes(original)
        return [self._with_photo_addresses(recipe, capture.timestamp if capture else LAST_YEAR) for recipe in found]

    def _with_photo_addresses(self, recipe: Recipe, timestamp: str) -> Recipe:
        """Look in the archive first, at each size that pages used, and then on the photo's own host."""
        if recipe.image_url is None:
            return recipe
        given = wayback.original_of(recipe.image_url)
        full = SIZE_SUFFIX.sub("", given)
        archived = [
            wayback.Capture(timestamp, url).url for url in dict.fromkeys([full, given, *recipe.photo_addresses])
        ]
        live = [] if is_under(full, "yummly.com") else list(dict.fromkeys([full, given]))
        on_mirror = self.mirror and host_of(full) == host_of(self.mirror)
        return replace(recipe, image_url=full, photo_addresses=tuple(live + archived if on_mirror else archived + live))


def _page_recipes(page: Page) -> list[Recipe]:
    """The page's recipe and those embedded in it. Generations without a state have schema.org markup."""
    found = state_recipes(page)
    own = found.pop(0) if found and found[0].own else None
    marked = next(iter(read_markup(page, site_rules=False)), None)
    if own and marked:
        own = replace(own, details={**marked.details, **own.details})
    if own and marked and len(own.ingredients) in (0, len(marked.ingredients)):
        # The state has lines in two systems of units. Where they differ, the markup has those that the page showed.
        lines = own.ingredients if tidy_all(own.ingredients) == marked.ingredients else marked.ingredients
        own = replace(own, ingredients=lines, image_url=own.image_url or marked.image_url)
    elif marked and not own:
        url = next((url for url in (page.declared_url, page.url) if url and key_in(url)), "")
        own = replace(marked, key=key, url=url.partition("?")[0]) if (key := key_in(url)) else None
    return [own, *(recipe for recipe in found if recipe.key != own.key)] if own else found
