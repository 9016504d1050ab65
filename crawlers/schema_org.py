"""Recipes in schema.org markup, read by recipe-scrapers, with help where real pages defeat it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from recipe_scrapers import scrape_html, scraper_exists_for

from crawlers.records import Page, Recipe
from crawlers.text import as_list, dig, text_of, tidy, tidy_all
from crawlers.urls import web_url

UNKNOWN_SITE = "https://unknown.invalid/"
MARKUP = re.compile(r"""["'/:]Recipe["'\s]""", re.IGNORECASE)
INGREDIENT_KEYS = ("recipeIngredient", "ingredients")


def read_markup(page: Page, *, site_rules: bool = True) -> list[Recipe]:
    """The page's recipes, its main one first, without keys. A recipe's `url` is set only if the markup has one.

    With `site_rules`, recipe-scrapers' class for the site is used where it has one.
    """
    known = site_rules and scraper_exists_for(page.url)
    if not known and not MARKUP.search(page.text):
        return []
    nodes = list(_json_ld_nodes(page))
    listed = [_from_node(node, nodes, page) for node in nodes if _is_recipe(node)]
    main = _scrape(page.text, page.url, page) if known else None
    if not (main and main.ingredients):
        main = _main_of(listed, page) or _from_microdata(page) or main or next(iter(listed), None)
    if main is None:
        return []
    others = {recipe.title: recipe for recipe in listed if recipe.ingredients and recipe.title}
    if twin := _main_of(listed, page):
        others.pop(twin.title, None)
        main = replace(main, title=main.title or twin.title, image_url=main.image_url or twin.image_url)
    return [main, *(replace(recipe, own=False) for recipe in others.values() if recipe.title != main.title)]


def _main_of(recipes: list[Recipe], page: Page) -> Recipe | None:
    """Of several recipes, the one that the page's heading names, else the first."""
    usable = [recipe for recipe in recipes if recipe.ingredients]
    heading = text_of(page.html.xpath("//h1")) if len(usable) > 1 else ""
    return max(usable, key=lambda recipe: recipe.title == heading, default=None)


def _json_ld_nodes(page: Page) -> Iterator[dict[str, Any]]:
    for script in page.html.xpath("//script[contains(@type, 'ld+json')]/text()").getall():
        yield from objects_in(_lenient_json(script))


def _lenient_json(script: str) -> object:
    """JSON as sites write it: with raw control characters, in comment wrappers, or with trailing commas."""
    start = re.search(r"\{|\[\s*\{", script)
    text = script[start.start() :] if start else ""
    for attempt in (text, re.sub(r",\s*(?=[]}])", "", text)):
        try:
            return json.JSONDecoder(strict=False).raw_decode(attempt)[0]
        except (ValueError, RecursionError):
            continue
    return None


def objects_in(value: object) -> Iterator[dict[str, Any]]:
    """Every object in a JSON value, at any depth, in the order of the text."""
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            yield value
            stack.extend(reversed(value.values()))
        elif isinstance(value, list):
            stack.extend(reversed(value))


def _is_recipe(node: dict[str, Any]) -> bool:
    """Teasers in lists and reviews are typed as recipes too, but have neither ingredients nor steps."""
    typed = any(re.split(r"[/:]", kind)[-1].lower() == "recipe" for kind in tidy_all(node.get("@type")))
    return typed and any(key in node for key in (*INGREDIENT_KEYS, "recipeInstructions"))


def _from_node(node: dict[str, Any], nodes: list[dict[str, Any]], page: Page) -> Recipe:
    """Hand recipe-scrapers just this node, in the form that it expects. That also spares it the page's HTML."""
    lines = next((node[key] for key in INGREDIENT_KEYS if node.get(key)), [])
    plain = {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "name": next(iter(as_list(node.get("name") or node.get("headline"))), ""),
        "recipeIngredient": re.split(r"\n|<br\s*/?>|</li>", lines) if isinstance(lines, str) else as_list(lines),
        "recipeInstructions": list(_steps(node.get("recipeInstructions"))),
        "recipeCategory": tidy_all(node.get("recipeCategory")),
    }
    script = json.dumps(plain).replace("<", "\\u003c")
    recipe = _scrape(f'<script type="application/ld+json">{script}</script>', UNKNOWN_SITE, page)
    address = tidy(node.get("url"))
    return replace(
        recipe or Recipe("", None, None, []),
        url=web_url(address, page.url) if address else None,
        image_url=_image(node.get("image") or node.get("thumbnailUrl"), nodes, page),
    )


def _steps(value: object, depth: int = 0) -> Iterator[str]:
    """The steps' texts, out of any sections. recipe-scrapers drops steps without a type, and fails on others."""
    for item in as_list(value) if depth < 8 else ():
        if isinstance(item, str):
            yield from re.split(r"\n|<br\s*/?>|</li>|</p>", item)
        elif isinstance(item, list):
            yield from _steps(item, depth + 1)
        else:
            inner = (dig(item, key) for key in ("text", "itemListElement", "item", "description", "name"))
            yield from _steps(next(filter(None, inner), None), depth + 1)


def _image(value: object, nodes: list[dict[str, Any]], page: Page) -> str | None:
    """The first image, which may be a URL, a relative one, an object, or a reference to an object."""
    for image in as_list(value):
        if reference := tidy(dig(image, "@id")):
            image = next((node for node in nodes if node.get("@id") == reference and len(node) > 1), image)
        addresses = tidy_all(dig(image, "url") or dig(image, "contentUrl") or image)
        if addresses and (url := web_url(addresses[0], page.url)):
            return url
    return None


def _from_microdata(page: Page) -> Recipe | None:
    scopes = page.html.xpath("//*[contains(@itemtype, '/Recipe') or contains(@itemtype, '/recipe')]")
    recipe = _scrape(page.text, UNKNOWN_SITE, page) if scopes else None
    if not scopes or recipe is None:
        return None
    # Sites often put the properties outside the recipe's element, or inside another item.
    lines = page.html.xpath("//*[@itemprop='recipeIngredient' or @itemprop='ingredients']")
    images = scopes.xpath(".//*[@itemprop='image'][not(ancestor::*[@itemprop='author'])]")
    address = images.xpath("@data-src").get() or images.xpath("@content | @src | @href").get()
    return replace(
        recipe,
        title=recipe.title or text_of(page.html.xpath("//h1")) or None,
        ingredients=recipe.ingredients or tidy_all([line.attrib.get("content") or text_of(line) for line in lines]),
        image_url=(web_url(address, page.url) if address else None) or recipe.image_url,
    )


def _scrape(html: str, url: str, page: Page) -> Recipe | None:
    scraper = _attempt(lambda: scrape_html(html, url, supported_only=False, best_image=url != UNKNOWN_SITE))
    if scraper is None:
        return None
    image = tidy(_attempt(scraper.image))
    steps = _attempt(scraper.instructions)
    return Recipe(
        key="",
        url=None,
        title=tidy(_attempt(scraper.title)) or None,
        ingredients=tidy_all(_attempt(scraper.ingredients)),
        instructions=tidy_all(steps.splitlines() if isinstance(steps, str) and steps != "None" else []),
        image_url=web_url(image, page.url) if image else None,
        category=tidy(tidy(_attempt(scraper.category)).partition(",")[0]) or None,
    )


def _attempt(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except Exception:  # The site classes raise whatever a missing element causes. One field must not cost the rest.
        return None
