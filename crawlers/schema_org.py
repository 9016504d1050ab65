"""A page's recipes: from its schema.org markup, or by recipe-scrapers' class for its site."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from crawlers.mapping.cells import CellError, exceeded_limit, first_of
from crawlers.mapping.lines import category, ingredient_lines, label, steps
from crawlers.mapping.photos import photos_in
from crawlers.markup import attributes, json_ld
from crawlers.markup.graph import INGREDIENT_KEYS, STEP_KEYS, Node, recipes_in
from crawlers.records import Page, Recipe
from crawlers.schema_details import marked_details, unmarked
from crawlers.text import one_line, text_of, tidy, tidy_all
from crawlers.urls import as_written, origin_of, web_url

TYPED_RECIPE = re.compile(r"@type\W{1,12}Recipe\b")
TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
SCRIPTS = "//script[contains(@type, 'ld+json')]/text()"
PAGE_PHOTOS = "//meta[@property='og:image' or @name='og:image' or @property='og:image:secure_url']/@content"
MARKED_LINE = "@itemprop='recipeIngredient' or @itemprop='ingredients'"
MAX_PHOTOS = 5  # Each may cost a request.


def read_markup(page: Page, *, site_rules: bool = True) -> list[Recipe]:
    """The page's recipes, its main one first, without keys. A recipe's `url` is set only if the markup has one.

    With `site_rules`, recipe-scrapers' class for the site is used where it has one.
    """
    known = _known_address(page) if site_rules else None
    if not known and "ecipe" not in page.text:
        return []
    nodes = _json_ld_recipes(page)
    listed = [_from_node(node, page) for node in nodes]
    if not any(recipe.ingredients for recipe in listed):
        listed = [*_from_attributes(page), *listed]
    main = _from_site_class(page, known, nodes) if known else None
    if not (main and main.ingredients):
        main = _main_of(listed, page) or main or next(iter(listed), None)
    if main is None:
        return []
    others: dict[str | None, Recipe] = {
        recipe.title: recipe for recipe in listed if recipe.ingredients and recipe.title
    }
    photos = _photos_of(main)
    if twin := _main_of(listed, page):
        others.pop(twin.title, None)
        main = replace(main, title=main.title or twin.title)
        if len(listed) == 1 or main.title == twin.title:
            main = replace(main, details={**main.details, **twin.details})
        photos += _photos_of(twin)
    main = _with_photos(main, photos, page.html.xpath(PAGE_PHOTOS).getall()[:1], page)
    # A page's sauces and sides often repeat the photo of the main dish, which does not show them.
    taken = {*photos, main.image_url}
    parts = (replace(recipe, own=False) for recipe in others.values() if recipe.title != main.title)
    return [
        main,
        *(_with_photos(part, [] if part.image_url in taken else _photos_of(part), [], page) for part in parts),
    ]


def markup_fault(page: Page) -> str | None:
    """Why the JSON-LD of a page that gave no ingredients could not be read, if that is the cause."""
    for script in page.html.xpath(SCRIPTS).getall() if "ld+json" in page.text else ():
        try:
            for node in recipes_in(json_ld.values_in(script)) if TYPED_RECIPE.search(script) else ():
                _ingredients(node, page)
        except CellError as error:
            return str(error)
        except ValueError as error:
            return f"its recipe's JSON-LD is not valid JSON ({error})"
    return None


def _known_address(page: Page) -> str | None:
    """The page's URL at a site that recipe-scrapers has a class for. On a mirror, only the page itself tells."""
    return next((url for url in (page.url, page.declared_url) if url and _has_site_class(origin_of(url))), None)


@lru_cache(maxsize=1024)
def _has_site_class(origin: str) -> bool:
    from recipe_scrapers import scraper_exists_for  # Its hundreds of site classes are slow to load.

    return bool(scraper_exists_for(origin))


def _from_site_class(page: Page, url: str, nodes: list[Node]) -> Recipe | None:
    """The class gives the text, and the details that the markup lacks."""
    from recipe_scrapers import scrape_html

    scraper = _or_none(lambda: scrape_html(page.text, url, supported_only=False, best_image=True))
    if scraper is None:
        return None
    marked = scraper.schema.data | (nodes[0] if len(nodes) == 1 else {})
    with warnings.catch_warnings(action="ignore"):  # A class warns where it gives one value for the whole site.
        added = {name: _or_none(getattr(scraper, method)) for name, method in unmarked(marked).items()}
    lines, method = tidy_all(_or_none(scraper.ingredients)), _or_none(scraper.instructions)
    if lines == tidy_all(_or_none(scraper.schema.ingredients)) and len(nodes) == 1:
        lines = _or_none(lambda: _ingredients(nodes[0], page)) or []  # The class only passes the markup on.
    return Recipe(
        key="",
        url=None,
        title=tidy(_or_none(scraper.title)) or None,
        ingredients=lines,
        instructions=tidy_all(method.splitlines() if isinstance(method, str) and method != "None" else []),
        image_url=as_written(one_line(_or_none(scraper.image)), page.url),
        category=_first_category(_or_none(scraper.category)),
        details=marked_details(marked | added, page),
    )


def _main_of(recipes: list[Recipe], page: Page) -> Recipe | None:
    """Of several recipes, the one that the page's heading names, else the first."""
    usable = [recipe for recipe in recipes if recipe.ingredients]
    heading = text_of(page.html.xpath("//h1")) if len(usable) > 1 else ""
    return max(usable, key=lambda recipe: recipe.title == heading, default=None)


def _json_ld_recipes(page: Page) -> list[Node]:
    values = []
    for script in page.html.xpath(SCRIPTS).getall():
        with suppress(ValueError):  # `markup_fault` tells, if nothing else gives a recipe.
            values += json_ld.values_in(script)
    return [node for node in recipes_in(values) if not exceeded_limit([node])]


def _from_attributes(page: Page) -> Iterator[Recipe]:
    items = list(attributes.recipe_items(page.html.root))
    for scope, node in items:
        lines = first_of(node, INGREDIENT_KEYS)
        if len(items) == 1 and not isinstance(lines, list):  # Sites mark lines outside the recipe's element.
            marked = scope.xpath(f"//*[{MARKED_LINE}][not(.//*[{MARKED_LINE}])]")
            lines = [attributes.value_of(element, "ingredients") for element in marked] or lines
        if isinstance(lines, list) and len(lines) > 1 and lines[: len(lines) // 2] * 2 == lines:
            lines = lines[: len(lines) // 2]  # Once for wide screens, and once for narrow ones
        recipe = _from_node({**node, INGREDIENT_KEYS[0]: lines, "url": node.get("url") if items[1:] else None}, page)
        if recipe.ingredients or len(items) == 1:
            yield replace(recipe, title=recipe.title or text_of(page.html.xpath("//h1")) or None)


def _from_node(node: Node, page: Page) -> Recipe:
    def read(mapping: Callable[[Any], Any], *keys: str) -> Any:
        try:
            return mapping(first_of(node, keys))
        except CellError:  # One field must not cost the rest.
            return None

    address = tidy(node.get("url"))
    recipe = Recipe(
        key="",
        url=web_url(address, page.url) if address else None,
        title=_shown(read(label, "name", "headline")) or None,
        ingredients=read(lambda _: _ingredients(node, page)) or [],
        instructions=_all_shown(line for step in read(steps, *STEP_KEYS) or () for line in step.splitlines()),
        category=_first_category(read(category, "recipeCategory")),
        details=marked_details(node, page),
    )
    return _with_photos(recipe, read(photos_in, "image", "thumbnailUrl") or [], [], page)


def _ingredients(node: Node, page: Page) -> list[str]:
    """Where the markup has the whole list as one text, the page's own list shows where each line ends."""
    value = first_of(node, INGREDIENT_KEYS)
    whole = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(whole, str) and (letters := _letters(_shown(label(whole)))):
        for element in page.html.root.xpath("//ul | //ol | //table | //*[contains(@class, 'ngredient')][*]")[:500]:
            if len(lines := attributes.seen_lines(element)) > 1 and _letters("".join(lines)) == letters:
                return _all_shown(lines)
    return _all_shown(ingredient_lines(value))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def _shown(text: str | None) -> str:
    """On one line, and without any tag, as markup is HTML. A popular plug-in doubles the brackets of notes."""
    text = TAG.sub("", text or "")
    return tidy(text.replace("((", "(").replace("))", ")") if "((" in text and "))" in text else text)


def _all_shown(texts: Iterable[str]) -> list[str]:
    return list(filter(None, map(_shown, texts)))


def _first_category(written: object) -> str | None:
    first = _shown(tidy(written).partition(",")[0])
    return first if first and not first.isdigit() else None


def _photos_of(recipe: Recipe) -> list[str]:
    return list(recipe.photo_addresses or filter(None, [recipe.image_url]))


def _with_photos(recipe: Recipe, own: Sequence[object], last: Sequence[str], page: Page) -> Recipe:
    def urls(addresses: Sequence[object]) -> list[str]:
        return list(dict.fromkeys(url for each in addresses if (url := as_written(one_line(each), page.url))))

    found = tuple(dict.fromkeys(urls(own)[:MAX_PHOTOS] + urls(last)))
    return replace(recipe, image_url=next(iter(found), None), photo_addresses=found if found[1:] else ())


def _or_none(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except Exception:  # The site classes raise whatever a missing element causes. One field must not cost the rest.
        return None
