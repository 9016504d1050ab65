"""Yummly's own data formats: the state embedded in a page, and the answers of its old API."""

import json
import math
import re
from contextlib import suppress
from fractions import Fraction
from typing import Any
from urllib.parse import quote, unquote

from crawlers.details import read_details
from crawlers.markup.graph import objects_in
from crawlers.records import Page, Recipe
from crawlers.text import as_list, dig, one_line, tidy, tidy_all
from crawlers.urls import web_url

RECIPE_URL = "https://www.yummly.com/recipe/"
RECIPE_PATH = re.compile(r"/recipe/(?:external/)?(?:[^/?#]*-)?([0-9]+)/?(?:[?#]|$)")
STATE = re.compile(r"""__INITIAL_STATE__\s*=\s*(?:'([^']*)'|"([^"]*)"|(?=\{))""")
VALUE_START = re.compile(r"\s*(?=[{[])")
MAX_DENOMINATOR = 16
DETAIL_NAMES = {
    "minutes": ["totalTimeSec", "totalTimeInSeconds"],
    "servings": ["servings", "numberOfServings", "yield"],
    **{name: [name] for name in ("author", "cuisine", "rating")},
}


def key_in(url: str) -> str | None:
    """The digits that end a recipe's URL. The slug before them repeats, and varies in case."""
    match = RECIPE_PATH.search(url)
    return match[1] if match else None


def unescape(text: str) -> str:
    """Undo JavaScript's `escape()`: %XX is Latin-1, %uXXXX is a UTF-16 unit, and + stands for itself."""
    parts = re.split(r"%u([0-9A-Fa-f]{4})", text)
    units = (chr(int(part, 16)) if index % 2 else unquote(part, "latin-1") for index, part in enumerate(parts))
    return "".join(units).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def state_recipes(page: Page) -> list[Recipe]:
    """Each distinct recipe in the page's state, its own first."""
    state = _state(page.text)
    found: dict[str, Recipe] = {}
    for node in objects_in([dig(state, "recipe"), state]):
        recipe = _from_state(node, page, own=node is dig(state, "recipe")) if "ingredientLines" in node else None
        known = found.get(recipe.key) if recipe else None
        if recipe and (known is None or (not known.own and recipe.fields > known.fields)):
            found[recipe.key] = recipe
    return list(found.values())


def api_recipes(page: Page) -> list[Recipe]:
    """The matches of a search, or the one recipe of a look-up. A file may hold one answer after another."""
    nodes = (node for node in objects_in(_documents(page.text)) if "recipeName" in node or "ingredientLines" in node)
    return [recipe for node in nodes if (recipe := _from_api(node, page))]


def _state(html: str) -> object:
    match = STATE.search(html)
    if match is None:
        return None
    quoted = match[1] or match[2]
    return next(iter(_documents(unescape(quoted) if quoted else html[match.end() :])), None)


def _documents(text: str) -> list[object]:
    """The JSON values at the start of a text, up to the first thing that is not one."""
    decoder, found, end = json.JSONDecoder(strict=False), [], 0
    with suppress(ValueError, RecursionError):
        while start := VALUE_START.match(text, end):
            value, end = decoder.raw_decode(text, start.end())
            found.append(value)
    return found


def _identity(node: dict[str, Any]) -> tuple[str, str] | None:
    url = RECIPE_URL + quote(tidy(node.get("id")), safe="")
    return (key, url) if (key := key_in(url)) else None


def _from_state(node: dict[str, Any], page: Page, *, own: bool) -> Recipe | None:
    identity = _identity(node)
    if identity is None:
        return None
    lines = dig(node, "ingredientLines", "imperial") or dig(node, "ingredientLines", "metric")
    tags = as_list(dig(node, "tagCategories", "course")) + as_list(dig(node, "tagCategories", "dish"))
    return Recipe(
        *identity,
        title=tidy(node.get("name")) or None,
        ingredients=list(filter(None, map(_line, as_list(lines or node["ingredientLines"])))),
        instructions=tidy_all([dig(step, "step") for step in as_list(node.get("prepSteps"))]),
        image_url=next(iter(_urls(node.get("image"), page)), None),
        category=next(iter(tidy_all([dig(tag, "display-name") for tag in tags])), None),
        own=own,
        photo_addresses=tuple(_urls(dig(node, "share", "image", "default"), page)),
        details=_details(node, [dig(tag, "display-name") for tag in as_list(dig(node, "tagCategories", "cuisine"))]),
    )


def _from_api(node: dict[str, Any], page: Page) -> Recipe | None:
    identity = _identity(node)
    if identity is None:
        return None
    sizes = node.get("imageUrlsBySize")
    images = [
        *(dig(image, size) for image in as_list(node.get("images")) for size in ("hostedLargeUrl", "hostedSmallUrl")),
        *(sizes.values() if isinstance(sizes, dict) else ()),
        *as_list(node.get("smallImageUrls")),
    ]
    urls = _urls(images, page)
    return Recipe(
        *identity,
        title=tidy(node.get("recipeName") or node.get("name")) or None,
        ingredients=tidy_all(node.get("ingredientLines") or node.get("ingredients")),
        image_url=next(iter(urls), None),
        category=next(iter(tidy_all(dig(node, "attributes", "course"))), None),
        own=False,
        photo_addresses=tuple(urls[1:]),
        details=_details(node, dig(node, "attributes", "cuisine")),
    )


def _details(node: dict[str, Any], cuisines: object) -> dict[str, Any]:
    """The author is the site that Yummly had the recipe from, as in its markup."""
    rating = node.get("rating")
    fields = {
        **{name: node.get(name) for name in (*DETAIL_NAMES["minutes"], *DETAIL_NAMES["servings"])},
        "author": node.get("sourceDisplayName") or dig(node, "source", "sourceDisplayName"),
        "cuisine": cuisines,
        "rating": (rating.get("score") if isinstance(rating, dict) else rating) or None,
        "nutrition": _nutrition(node),
    }
    return read_details(fields, DETAIL_NAMES)


def _nutrition(node: dict[str, Any]) -> dict[str, str]:
    """Such as {"K": "35 mg"}."""
    listed = {tidy(dig(each, "attribute")): each for each in as_list(node.get("nutritionEstimates"))}
    nutrients = node["nutrition"] if isinstance(node.get("nutrition"), dict) else listed
    return {
        name: f"{value} {tidy(dig(each, 'unit', 'abbreviation') or dig(each, 'unit'))}"
        for name, each in nutrients.items()
        if (value := dig(each, "value")) is not None
    }


def _urls(values: object, page: Page) -> list[str]:
    return [url for value in tidy_all(values) if (url := web_url(value, page.url))]


def _line(line: object) -> str:
    """An ingredient line from its parts, worded as the site did."""
    if not isinstance(line, dict):
        return tidy(line)
    if not tidy(line.get("ingredient")):
        return tidy(line.get("wholeLine"))
    amount = line.get("amount")
    number = amount if isinstance(amount, int | float) and 0 < amount < 10**9 else 0
    unit = (number > 1 and line.get("pluralUnit")) or line.get("unit")
    parts = (_amount(number) or amount, unit, line["ingredient"], line.get("remainder"))
    return " ".join(filter(None, map(one_line, parts)))


def _amount(number: float) -> str:
    """Such as "1 1/2"."""
    fraction = Fraction(number).limit_denominator(MAX_DENOMINATOR)
    whole = math.floor(fraction)
    return " ".join(str(part) for part in (whole, fraction - whole) if part) or (f"{number:g}" if number else "")
