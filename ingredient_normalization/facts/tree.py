"""The shipped facts: indented trees of foods, in data/facts/.

    cheese 奶酪: milk
      brie 布里奶酪, cheddar 切达奶酪
      vegan cheese: unknown

A line holds foods with commas between them, each followed by its Chinese names. They are kinds of the food that they
are indented under, and have its facts. A colon gives all their facts anew: allergens and `meat`, or `none`. `meat?`
leaves that open, and `unknown` everything. A Chinese name may stand alone, as a kind with no English name. A food
that is repeated under itself gives its Chinese names other facts.
"""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from ingredient_normalization.errors import LineError
from ingredient_normalization.facts.values import ALLERGENS, in_order
from ingredient_normalization.words.cleaning import HAN
from ingredient_normalization.words.lexicon import Lexicon
from ingredient_normalization.words.word_lists import BUNDLED, Texts

INDENT = 2
WORDS_FILE = "facts/words.tree"  # No foods, but the words around them

# Some of the fields of `Facts`. A food inherits those that are left out.
Stated = Mapping[str, Any]


class Node(NamedTuple):
    name: str
    chinese: tuple[str, ...]
    stated: Stated


@cache
def shipped_texts() -> Texts:
    paths = sorted(BUNDLED.glob("facts/*.tree"))
    return {path.relative_to(BUNDLED).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def read_tree(file: str, text: str) -> Iterator[Node]:
    ancestors: list[str] = []
    for number, line in enumerate(text.lower().splitlines(), start=1):
        foods, colon, facts = line.partition("#")[0].partition(":")
        if not foods.strip():
            continue
        depth, odd = divmod(len(foods) - len(foods.lstrip()), INDENT)
        if odd or depth > len(ancestors):
            raise LineError(file, number, f"indent a kind by {INDENT} spaces, under a line with one food.")
        del ancestors[depth:]
        stated = {"parent": ancestors[-1] if ancestors else None, **(_facts(file, number, facts) if colon else {})}
        nodes = [_node(food.split(), stated) for food in foods.split(",")]
        ancestors += [nodes[0].name] * (len(nodes) == 1)
        yield from nodes


def _node(words: list[str], stated: Stated) -> Node:
    chinese = tuple(filter(HAN.search, words))
    return Node(" ".join(word for word in words if word not in chinese), chinese, stated)


def _of_chinese(node: Node) -> Stated:
    if node.name == node.stated["parent"]:
        return {**node.stated, "english": node.name, "parent": None}
    return {"english": node.name} if node.name else node.stated


def _facts(file: str, number: int, text: str) -> Stated:
    words = {word.strip() for word in text.split(",")}
    if strange := words - {*ALLERGENS, "meat", "meat?", "none", "unknown"}:
        raise LineError(file, number, f'"{min(strange)}" is no allergen, nor `meat`, `meat?`, `none` or `unknown`.')
    return {
        "allergens": None if "unknown" in words else in_order(words.intersection(ALLERGENS)),
        "meat": True if "meat" in words else None if words & {"meat?", "unknown"} else False,
    }


class Tree:
    """The foods of all files, found by any spelling or synonym that the word lists have. They are read on first use."""

    def __init__(self, texts: Texts, lexicon: Lexicon) -> None:
        self.texts, self.lexicon = texts, lexicon

    def get(self, name: str) -> Stated | None:
        return self._stated.get(self.lexicon.key(name)) or self._stated.get(self._canonical_key(name))

    def chinese(self, name: str) -> tuple[str, ...]:
        """An English food's Chinese names, the usual one first."""
        return self._chinese.get(self._canonical_key(name), ())

    @cached_property
    def words(self) -> list[Node]:
        return list(read_tree(WORDS_FILE, self.texts[WORDS_FILE]))

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for file, text in self.texts.items() if file != WORDS_FILE for node in read_tree(file, text)]

    @cached_property
    def _stated(self) -> dict[str, Stated]:
        """A name's own line outranks the line of a synonym."""
        named = [(node.name, node.stated) for node in self.nodes if node.name not in ("", node.stated["parent"])]
        named += [(name, _of_chinese(node)) for node in self.nodes for name in node.chinese]
        keys = (self._canonical_key, self.lexicon.key)
        return {key(name): stated for key in keys for name, stated in reversed(named)}

    @cached_property
    def _chinese(self) -> dict[str, tuple[str, ...]]:
        return {self._canonical_key(node.name): node.chinese for node in reversed(self.nodes) if node.chinese}

    def _canonical_key(self, name: str) -> str:
        return self.lexicon.key(self.lexicon.find(name) or name)


@lru_cache(maxsize=4)
def shipped_tree(lexicon: Lexicon) -> Tree:
    return Tree(shipped_texts(), lexicon)
