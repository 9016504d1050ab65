"""Recipes in schema.org markup, read by recipe-scrapers, with help where real pages defeat it."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from crawlers.records import Page, Recipe
from crawlers.schema_details import marked_details, unmarked
from crawlers.text import as_list, dig, one_line, text_of, tidy, tidy_all
from crawlers.urls import as_written, web_url

UNKNOWN_SITE = "https://unknown.invalid/"
MARKUP = re.compile(r"""["'/:]Recipe["'\s]""", re.IGNORECASE)
THUMBNAIL = re.compile(r"-[0-9]+x[0-9]+(?=\.\w+$)")
INGREDIENT_KEYS = ("recipeIngredient", "ingredients")


def read_markup(page: Page, *, site_rules: bool = True) -> list[Recipe]:
    """The page's recipes, its main one first, without keys. A recipe's `url` is set only if the markup has one.

    With `site_rules`, recipe-scrapers' class for the site is used where it has one.
    """
    known = _known_address(page) if site_rules else None
    if not known and not MARKUP.search(page.text):
        return []
    nodes = list(_json_ld_nodes(page))
    listed = [_from_node(node, nodes, page) for node in nodes if _is_recipe(node)]
    main = _from_site_class(page, known, nodes) if known else None
    if not (main and main.ingredients):
        main = _main_of(listed, page) or _from_microdata(page) or main or next(iter(listed), None)
    if main is None:
        return []
    others: dict[str | None, Recipe] = {
        recipe.title: recipe for recipe in listed if recipe.ingredients and recipe.title
    }
    if twin := _main_of(listed, page):
        others.pop(twin.title, None)
        main = replace(main, title=main.title or twin.title, image_url=main.image_url or twin.image_url)
        if len(listed) == 1 or main.title == twin.title:
            main = replace(main, details={**main.details, **twin.details})
    # A page's sauces and sides often repeat the photo of the main dish, which does not show them.
    taken = {main.image_url, twin.image_url if twin else None}
    parts = (recipe for recipe in others.values() if recipe.title != main.title)
    return [main, *(replace(r, own=False, image_url=None if r.image_url in taken else r.image_url) for r in parts)]


def _known_address(page: Page) -> str | None:
    """The page's URL at a site that recipe-scrapers has a class for. On a mirror, only the page itself tells."""
    from recipe_scrapers import scraper_exists_for  # Its hundreds of site classes are slow to load.

    if scraper_exists_for(page.url):
        return page.url
    return page.declared_url if page.declared_url and scraper_exists_for(page.declared_url) else None


def _from_site_class(page: Page, url: str, nodes: list[dict[str, Any]]) -> Recipe | None:
    """The class gives the text, and the details that the markup lacks."""
    scraper = _scraper(page.text, url)
    if (recipe := _fields(scraper, page)) is None:
        return None
    marked = scraper.schema.data
    with warnings.catch_warnings(action="ignore"):  # A class warns where it gives one value for the whole site.
        added = {name: _or_none(getattr(scraper, method)) for name, method in unmarked(marked).items()}
    return replace(recipe, details=marked_details(marked | added, nodes, page))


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
    lines: object = next((node[key] for key in INGREDIENT_KEYS if node.get(key)), [])
    plain = {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "name": next(iter(as_list(node.get("name") or node.get("headline"))), ""),
        "recipeIngredient": _split(lines) if isinstance(lines, str) else as_list(lines),
        "recipeInstructions": list(_steps(node.get("recipeInstructions"))),
        "recipeCategory": tidy_all(node.get("recipeCategory")),
    }
    script = json.dumps(plain).replace("<", "\\u003c")
    scraper = _scraper(f'<script type="application/ld+json">{script}</script>', UNKNOWN_SITE)
    recipe = _fields(scraper and scraper.schema, page)
    address = tidy(node.get("url"))
    return replace(
        recipe or Recipe("", None, None, []),
        url=web_url(address, page.url) if address else None,
        image_url=_image(node.get("image") or node.get("thumbnailUrl"), nodes, page),
        details=marked_details(node, nodes, page),
    )


def _split(text: str) -> list[str]:
    """The lines of a whole ingredient list in one string. One comma, as in "1 onion, chopped", splits nothing."""
    lines = tidy_all(re.split(r"\n|<br\s*/?>|</li>", text))
    parts = tidy_all(re.split(r"[,;]\s(?![^(]*\))|[，、；]", text))
    return parts if len(lines) == 1 and len(parts) > 3 else lines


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
    urls = []
    for image in as_list(value):
        if reference := tidy(dig(image, "@id")):
            image = next((node for node in nodes if node.get("@id") == reference and len(node) > 1), image)
        addresses = tidy_all(dig(image, "url") or dig(image, "contentUrl") or image)
        urls += [url for address in addresses if (url := as_written(address, page.url))]
    whole = THUMBNAIL.sub("", urls[0]) if urls else None  # WordPress lists its crops before the photo itself.
    return whole if whole in urls else next(iter(urls), None)


def _from_microdata(page: Page) -> Recipe | None:
    scopes = page.html.xpath("//*[contains(@itemtype, '/Recipe') or contains(@itemtype, '/recipe')]")
    scraper = _scraper(page.text, UNKNOWN_SITE) if scopes else None
    if (recipe := _fields(scraper, page)) is None:
        return None
    images = scopes.xpath(".//*[@itemprop='image'][not(ancestor::*[@itemprop='author'])]")
    address = images.xpath("@data-src").get() or images.xpath("@content | @src | @href").get()
    return replace(
        recipe,
        title=recipe.title or text_of(page.html.xpath("//h1")) or None,
        ingredients=_microdata_lines(recipe.ingredients, page),
        image_url=as_written(address or "", page.url) or recipe.image_url,
        details=marked_details(scraper.schema.data, [], page),
    )


def _microdata_lines(found: list[str], page: Page) -> list[str]:
    """Sites mark the whole list as one ingredient, mark lines outside the recipe, or print the list twice."""
    if len(found) <= 1:
        for name in INGREDIENT_KEYS:
            marked = page.html.xpath("//*[@itemprop=$name]", name=name)
            rows = marked if len(marked) > 1 else marked.xpath(".//li | .//tr") or marked.xpath("./div | ./p")
            found = max(found, tidy_all([row.attrib.get("content") or text_of(row) for row in rows]), key=len)
    if len(found) == 1:
        return _split(found[0])
    half = len(found) // 2
    return found[:half] if found[:half] == found[half:] else found


def _scraper(html: str, url: str) -> Any:
    from recipe_scrapers import scrape_html

    return _or_none(lambda: scrape_html(html, url, supported_only=False, best_image=url != UNKNOWN_SITE))


def _fields(scraper: Any, page: Page) -> Recipe | None:
    if scraper is None:
        return None
    image = one_line(_or_none(scraper.image))
    steps = _or_none(scraper.instructions)
    return Recipe(
        key="",
        url=None,
        title=tidy(_or_none(scraper.title)) or None,
        ingredients=tidy_all(_or_none(scraper.ingredients)),
        instructions=tidy_all(steps.splitlines() if isinstance(steps, str) and steps != "None" else []),
        image_url=as_written(image, page.url),
        category=tidy(tidy(_or_none(scraper.category)).partition(",")[0]) or None,
    )


def _or_none(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except Exception:  # The site classes raise whatever a missing element causes. One field must not cost the rest.
        return None
