"""N-Quads, as Web Data Commons publishes the schema.org markup of a crawl. The fourth term is the page."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from crawlers.markup.graph import Node, local_name, recipes_in
from crawlers.urls import as_written
from pipelines.ingest.tables.json_shapes import Located
from pipelines.ingest.tables.streams import TextFile

TERM = r"<[^>]*>|_:\S+"
QUAD = re.compile(
    rf'\s*({TERM})\s+<([^>]*)>\s+(?:({TERM})|"((?>(?:[^"\\]|\\.)*))"(?:@[\w-]+|\^\^<[^>]*>)?)\s+<([^>]*)>\s*\.\s*'
)
ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|(.))")
ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": " ", "f": " "}
MOST_QUADS_OF_A_PAGE = 100_000


def starts_with_quads(text: str) -> bool:
    return any(map(QUAD.fullmatch, text.split("\n")[:5]))


def recipes_of_pages(file: TextFile) -> Iterator[Located]:
    """A page's quads stand together. A line that is no quad costs only its own fact."""
    numbered = ((number, quad) for number, line in enumerate(file.lines(), 1) if (quad := QUAD.fullmatch(line)))
    for page, group in groupby(numbered, lambda each: each[1][5]):
        numbers, quads = zip(*islice(group, MOST_QUADS_OF_A_PAGE), strict=True)
        for place, recipe in enumerate(recipes_in(_nodes(quads))):
            yield f"line {numbers[0]}" + f", recipe {place + 1}" * bool(place), _record(recipe, _unescaped(page))


def _nodes(quads: tuple[re.Match[str], ...]) -> list[Node]:
    described = {quad[1] for quad in quads}
    nodes: dict[str, dict[str, list[Any]]] = {}
    for subject, predicate, term, literal, _ in (quad.groups() for quad in quads):
        name = "@type" if predicate.endswith("#type") else local_name(predicate)
        if term in described and name not in ("@type", "url"):
            value: Any = {"@id": term}
        else:
            value = _unescaped(literal if term is None else term.strip("<>"))
        if not (term and term.startswith("_:") and term not in described):
            nodes.setdefault(subject, {}).setdefault(name, []).append(value)
    return [
        {"@id": subject, **{name: values if values[1:] else values[0] for name, values in node.items()}}
        for subject, node in nodes.items()
    ]


def _record(recipe: Node, page: str) -> Node:
    """Without the names of nodes, which differ from release to release."""
    record = {name: _unnamed(value) for name, value in recipe.items() if not name.startswith("@")}
    return {**record, "url": page, "image": _absolute(record.get("image"), page)}


def _unnamed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _unnamed(part) for name, part in value.items() if name != "@id"}
    return list(map(_unnamed, value)) if isinstance(value, list) else value


def _absolute(image: Any, page: str) -> Any:
    if isinstance(image, dict):
        return {**image, "url": _absolute(image.get("url") or image.get("contentUrl"), page)}
    if isinstance(image, list):
        return [_absolute(each, page) for each in image]
    return as_written(image, page) if image else None


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return ESCAPED.get(found[3], found[3]) if found[3] else chr(int(found[1] or found[2], 16))

    if "\\" not in text:
        return text
    return ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
