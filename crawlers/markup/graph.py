"""Find the recipes among the objects of a page, a JSON-LD file or a graph of quads."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from crawlers.text import tidy_all

Node = dict[str, Any]

INGREDIENT_KEYS = ("recipeIngredient", "ingredients", "recipeIngredients", "ingredient", "RecipeIngredient")
STEP_KEYS = ("recipeInstructions", "RecipeInstructions", "instructions", "recipeDirections")
# The properties whose references are followed. Others lead to the page, the site and back.
FOLLOWED = frozenset(
    {*INGREDIENT_KEYS, *STEP_KEYS, "image", "author", "creator", "aggregateRating", "nutrition", "recipeYield"}
    | {"license", "itemListElement", "item", "requiredQuantity", "value", "@list"}
)
MAX_REFERENCES = 5000


def local_name(name: str) -> str:
    """ "name" for "schema:name" and "http://schema.org/name"."""
    return re.split("[/:#]", name.rstrip("/"))[-1] if ":" in name else name


def objects_in(value: object) -> Iterator[Node]:
    """Every object in a JSON value, at any depth, in the order of the text."""
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            yield value
            stack.extend(reversed(value.values()))
        elif isinstance(value, list):
            stack.extend(reversed(value))


def is_typed_recipe(node: Node) -> bool:
    return "@type" in node and any(local_name(kind).lower() == "recipe" for kind in tidy_all(node["@type"]))


def recipes_in(value: object, *, teasers: bool = False) -> list[Node]:
    """The recipes, each with the objects that it refers to in place.

    Teasers in lists and reviews are typed as recipes too, but have neither ingredients nor steps.
    """
    nodes = list(objects_in(value))
    by_id = {node["@id"]: node for node in sorted(nodes, key=len) if isinstance(node.get("@id"), str)}
    found = (_Resolver(by_id).whole(node) for node in nodes if is_typed_recipe(node))
    return [node for node in found if teasers or node.keys() & {*INGREDIENT_KEYS, *STEP_KEYS}]


class _Resolver:
    """References may form cycles, so both their depth and their number are limited."""

    def __init__(self, by_id: Mapping[str, Node]) -> None:
        self._by_id = by_id
        self._left = MAX_REFERENCES

    def whole(self, value: Any, depth: int = 10) -> Any:
        if isinstance(value, list) and depth:
            return [self.whole(item, depth - 1) for item in value]
        if not isinstance(value, dict) or not depth:
            return value
        if isinstance(value.get("@id"), str) and value.keys() <= {"@id", "@type"} and self._left:
            self._left -= 1
            value = self._by_id.get(value["@id"], value)
        named = ((local_name(key), part) for key, part in value.items())
        return {key: self.whole(part, depth - 1) if key in FOLLOWED else part for key, part in named}
