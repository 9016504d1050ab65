"""Microdata and RDFa, which mark a page's own elements. They differ only in the names of their attributes."""

import re
from collections.abc import Iterator
from typing import Any

from crawlers.markup.graph import INGREDIENT_KEYS, STEP_KEYS, Node, local_name

Element = Any  # Of lxml

# The attributes that open an item, give its type, and name a property
MICRODATA = ("itemscope", "itemtype", "itemprop")
RDFA = ("typeof", "typeof", "property")
# Names of the vocabulary that came before schema.org
OLD_NAMES = {"photo": "image"}
ADDRESSES = frozenset({"image", "url", "contentUrl", "thumbnailUrl"})
LISTS = frozenset({*INGREDIENT_KEYS, *STEP_KEYS, "text"})
BLOCKS = frozenset("br p li ul ol div tr table dt h1 h2 h3 h4 h5 h6 section".split())  # noqa: SIM905
UNSEEN_TAGS = frozenset({"script", "style", "template", "noscript", "svg", "select", "rt"})
UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
UNSEEN_CLASS = re.compile(
    r"(?<!\S)(?:hidden|hide|d-none|is-hidden|sr-only|visually-?hidden|\S*screen-reader-text)(?!\S)"
    r"|(?:tooltip|popover|popup)[-_]*(?:text|content|body|inner|box)",
    re.IGNORECASE,
)
DEEPEST = 8


def recipe_items(root: Element) -> Iterator[tuple[Element, Node]]:
    """Each element that is typed as a recipe, and its properties."""
    for syntax in (MICRODATA, RDFA):
        for scope in root.xpath(f"//*[@{syntax[1]}][contains(translate(@{syntax[1]}, 'R', 'r'), 'recipe')]"):
            if any(local_name(kind).lower() == "recipe" for kind in scope.get(syntax[1]).split()):
                yield scope, item_of(scope, syntax)
    if not root.xpath("//*[@itemscope or @itemtype]"):
        yield from _implied_items(root)


def _implied_items(root: Element) -> Iterator[tuple[Element, Node]]:
    """Apps mark the properties of their recipes, but no item. One is then the element that holds a name and lines."""
    marked = root.xpath("//*[@itemprop='recipeIngredient' or @itemprop='recipeIngredients']")
    nearest = (element.xpath("ancestor::*[.//*[@itemprop='name']][1]") for element in marked)
    for scope in dict.fromkeys(scope for found in nearest for scope in found):
        while (above := scope.getparent()) is not None and above.tag != "body" and _is_about_one(above):
            scope = above
        photos = scope.xpath(".//img[contains(@class, 'photo') or contains(@class, 'image')]/@src")
        yield scope, {"image": list(map(str, photos))} | item_of(scope)


def _is_about_one(element: Element) -> bool:
    return not element.xpath("(.//*[@itemprop='name'])[2]")


def item_of(scope: Element, syntax: tuple[str, str, str] = MICRODATA, depth: int = DEEPEST) -> Node:
    opens, _, names = syntax
    found: dict[str, list[Any]] = {}
    referred = [part for name in scope.get("itemref", "").split()[:20] for part in scope.xpath("//*[@id=$n]", n=name)]
    stack = [*referred, *reversed(scope)]
    while stack:
        if not isinstance((element := stack.pop()).tag, str):
            continue
        is_item = element.get(opens) is not None
        for written in element.get(names, "").split():
            name = OLD_NAMES.get(local_name(written), local_name(written))
            item = item_of(element, syntax, depth - 1) if is_item and depth and element is not scope else None
            if not written.startswith("og:") and not _wraps_its_like(element, names, written):
                found.setdefault(name, []).append(item or value_of(element, name))
        if not is_item:
            stack.extend(reversed(element))
    for name in found.keys() & {*STEP_KEYS}:  # Of several elements, each is one step, even with a heading in it.
        if len(found[name]) > 1:
            found[name] = [" ".join(step) if isinstance(step, list) else step for step in found[name]]
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def _wraps_its_like(element: Element, names: str, written: str) -> bool:
    like = next((keys for keys in (INGREDIENT_KEYS, STEP_KEYS) if local_name(written) in keys), ())
    return bool(like) and any(local_name(name) in like for name in element.xpath(f".//*/@{names}"))


def value_of(element: Element, name: str) -> Any:
    """A list's value is its lines."""
    if name in ADDRESSES:
        holders = (element, *element.iterdescendants("img"))
        written = (each.get(key) for each in holders for key in ("data-src", "content", "src", "href", "resource"))
        return next((address for address in written if address and not address.startswith("data:")), None)
    if (stated := element.get("content") or element.get("datetime")) is not None:
        return stated
    lines = seen_lines(element, icons=name in (*STEP_KEYS, "text"))
    if name not in LISTS or (element.tag in ("li", "tr") and name in INGREDIENT_KEYS and element.find(".//li") is None):
        return " ".join(lines) or element.get("href")
    return lines[0] if len(lines) == 1 else lines


def seen_lines(element: Element, icons: bool = False) -> list[str]:
    """The lines that a reader sees: without tooltips and other hidden text. `icons` count by their names."""
    whole = "".join(_pieces(element, icons))
    # Without any tag between them, only the breaks in the source part the lines.
    parts = whole.split("\0") if "\0" in whole or len(element) else whole.split("\n") if _is_list(whole) else [whole]
    return [line for part in parts if (line := " ".join(part.split()).replace(" ,", ","))]


def _is_list(text: str) -> bool:
    return len(re.findall(r"^\s*[\d¼-¾][^\n]*[^\W\d]{2}", text, re.MULTILINE)) > 1


def _pieces(element: Element, icons: bool, depth: int = 100) -> Iterator[str]:
    yield element.text or ""
    for child in element if depth else ():
        if isinstance(child.tag, str) and not _is_unseen(child):
            # The parts of one row, such as its amount and its name, may be blocks too.
            in_row = element.tag in ("li", "td") and child.tag in ("div", "p")
            edge = " " if in_row or child.tag in ("td", "th", "dd") else "\0" if child.tag in BLOCKS else ""
            yield from (edge, *_pieces(child, icons, depth - 1), edge)
            if icons and child.tag == "img" and "icon" in child.get("class", ""):
                yield f" {child.get('alt', '')} "
        yield child.tail or ""


def _is_unseen(element: Element) -> bool:
    return bool(
        element.tag in UNSEEN_TAGS
        or element.get("hidden") is not None
        or element.get("role") in ("tooltip", "dialog")
        or UNSEEN_STYLE.search(element.get("style", ""))
        or UNSEEN_CLASS.search(element.get("class", ""))
        or (element.get("aria-hidden") == "true" and "tooltip" in element.get("class", ""))
    )
