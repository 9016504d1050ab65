"""Go Cooking (下厨房), on its desktop and mobile hosts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from parsel import Selector

from crawlers.details import read_details
from crawlers.records import FIELDS, Kind, Link, Page, Recipe
from crawlers.schema_org import read_markup
from crawlers.sitemaps import is_sitemap
from crawlers.sources.base import Source
from crawlers.text import text_of, tidy, tidy_all
from crawlers.urls import is_under, web_url

HOME = "https://www.xiachufang.com"
MOBILE = "https://m.xiachufang.com"
HOME_COOKING = "40076"

RECIPE_PATH = re.compile(r"/recipe/([0-9]+)/?$")
SCALING = re.compile(r"\?image(View|Mogr).*")
CATEGORY_PATH = re.compile(r"/category/([0-9]+)/?$")
DETAILS = {
    "author": ".recipe-show .author a, .recipe-author .author-name",
    "license": ".recipe-stats .copyright",
    "rating out of 10": ".recipe-show .score .number",
}
DETAIL_NAMES = {name.split()[0]: [name] for name in DETAILS}


class Xiachufang(Source):
    name = "xiachufang"
    domain = "xiachufang.com"
    start_url = f"{HOME}/"

    def seeds(self, sitemaps: list[str]) -> list[Link]:
        listings = (f"{HOME}/explore/", f"{MOBILE}/category/{HOME_COOKING}/")
        return [*super().seeds(sitemaps), *(Link(url, Kind.INDEX) for url in listings)]

    def listed(self, page: Page) -> Iterator[Link]:
        if is_sitemap(page):
            # The recipe_list shards hold users' collections.
            yield from (link for link in super().listed(page) if "/recipe_list" not in link.url)
            return
        recipes = _targets(page, ".normal-recipe-list p.name a, a.recipe-96-horizon")
        yield from (Link(url) for url in map(self.page_url, recipes) if url)
        for url in _targets(page, ".pager a.next"):
            if recipes and "/explore/" in url:  # robots.txt forbids paging through a category.
                yield Link(self.unmirrored(url), Kind.INDEX)
        for url in _targets(page, "a[href*='/category/']"):
            if category := CATEGORY_PATH.search(urlsplit(url).path):  # The desktop host refuses these pages.
                yield Link(f"{MOBILE}/category/{category[1]}/", Kind.INDEX)

    def page_url(self, url: str) -> str | None:
        key = _key(url)
        return f"{HOME}/recipe/{key}/" if key else None

    def is_own(self, url: str) -> bool:
        return is_under(self.unmirrored(url), "xiachufang.com")

    def photo_name(self, url: str) -> str:
        return super().photo_name(SCALING.sub("", url))

    def recipes(self, page: Page) -> list[Recipe]:
        key = _key(page.url) or _key(page.declared_url or "")
        if key is None:
            return []
        recipe = _completed(_from_layout(page, key), page)
        if not (recipe.title or recipe.ingredients):
            return []
        if recipe.image_url is None:
            return [recipe]
        # The query scales or crops the photo. If the original is not served, the page's own version will do.
        original = SCALING.sub("", recipe.image_url)
        return [replace(recipe, image_url=original, photo_addresses=tuple(dict.fromkeys([original, recipe.image_url])))]


def _key(url: str) -> str | None:
    match = RECIPE_PATH.search(urlsplit(url).path)
    return match[1] if match else None


def _targets(page: Page, anchors: str) -> list[str]:
    return [url for href in page.html.css(anchors).xpath("@href").getall() if (url := web_url(href, page.url))]


def _from_layout(page: Page, key: str) -> Recipe:
    html = page.html
    cover = html.css(".recipe-show .cover img, .recipe-cover img")[:1]
    addresses = cover.xpath("@data-src").getall() + cover.xpath("@src").getall()
    return Recipe(
        key=key,
        url=f"{HOME}/recipe/{key}/",
        title=text_of(html.css("h1.page-title, h1.recipe-name")) or None,
        ingredients=tidy_all([_ingredient(row) for row in html.css(".ings tr:not(.delimiter), .ing-line")]),
        instructions=tidy_all([text_of(step) for step in html.css(".steps p.text, .step-text")]),
        image_url=next((url for address in addresses if address and (url := web_url(address, page.url))), None),
        category=text_of(html.css(".breadcrumb a[href*='/category/']")[-1:]) or None,
        details=read_details({name: text_of(html.css(css)) for name, css in DETAILS.items()}, DETAIL_NAMES),
    )


def _ingredient(row: Selector) -> str:
    name = text_of(row.css("td.name, .ing-name"))
    return tidy(f"{text_of(row.css('td.unit, .ing-amount'))} {name}") if name else ""


def _completed(recipe: Recipe, page: Page) -> Recipe:
    """Fill gaps from the JSON-LD, which is poorer: it shortens titles and glues amounts to names."""
    gaps = [name for name in FIELDS if not getattr(recipe, name)]
    marked = read_markup(page, site_rules=False)[:1]
    found = {name: value for name in gaps for twin in marked if (value := getattr(twin, name))}
    recipe = replace(recipe, details={name: each for one in (*marked, recipe) for name, each in one.details.items()})
    # Mobile pages have their category nowhere else.
    return replace(recipe, **found, borrowed=tuple(name for name in found if name != "category"))
