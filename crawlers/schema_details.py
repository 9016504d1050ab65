"""The times, yield, rating and other details in a recipe's schema.org markup."""

import html
import re
from collections.abc import Mapping
from typing import Any

from crawlers.details import plain, read_details, texts
from crawlers.records import Page

NAMES = {
    "language": ("inLanguage", "language"),
    "cuisine": ("recipeCuisine",),
    "author": ("author", "Author", "creator"),
    "license": ("license",),
    "servings": ("recipeYield", "yield"),
    "minutes": ("totalTime",),
    "prep_minutes": ("prepTime",),
    "cook_minutes": ("cookTime",),
    "rating": ("aggregateRating",),
}
KEPT = ("nutrition", "keywords", "suitableForDiet", "cookingMethod", "datePublished")
# The method of a site's class in recipe-scrapers, and the detail that it gives
SITE_METHODS = {
    "author": "author",
    "cuisine": "cuisine",
    "yields": "servings",
    "total_time": "minutes",
    "ratings": "rating",
}
PAGE_LANGUAGE = (
    "/html/@lang | //meta[translate(@http-equiv, 'CL', 'cl')='content-language' or @property='og:locale']/@content"
)


def marked_details(node: Mapping[str, Any], page: Page) -> dict[str, Any]:
    wanted = (*(name for names in NAMES.values() for name in names), *KEPT)
    fields = {name: _as_text(plain(node[name])) for name in wanted if node.get(name)}
    if re.fullmatch(r"0*[.,]?0*", next(texts(fields.get("aggregateRating")), "")):
        fields.pop("aggregateRating", None)  # Nobody has rated it.
    declared = read_details({"lang": page.html.xpath(PAGE_LANGUAGE).getall()}, {"language": ["lang"]})
    declared.pop("extra", None)
    return declared | read_details(fields, NAMES)


def unmarked(node: Mapping[str, Any]) -> dict[str, str]:
    """For each detail that the markup lacks, its name there and the method of a site's class that may know it."""
    lacking = ((method, NAMES[field]) for method, field in SITE_METHODS.items())
    return {names[0]: method for method, names in lacking if not any(map(node.get, names))}


def _as_text(value: Any) -> Any:
    """Without HTML's entities and JSON-LD's types."""
    if isinstance(value, dict):
        return {name: _as_text(part) for name, part in value.items() if name not in ("@type", "@context", "type")}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return html.unescape(value) if isinstance(value, str) else value
