"""Take an unlisted name apart into listed foods and the words around them: "smoked", "walnut", "bread"."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ingredient_normalization.facts.tree import Tree
from ingredient_normalization.words.cleaning import HAN

TOKEN = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[^\s\-./])+")
LONGEST_PART = 6  # Words, or Chinese characters
LONGEST_NAME = 16


class Part(NamedTuple):
    """`role` is the word's parent in words.tree, and `english` its name there."""

    text: str
    is_food: bool = False
    role: str | None = None
    english: str | None = None

    @property
    def is_known(self) -> bool:
        return self.is_food or self.role is not None


class Compound(NamedTuple):
    """`head` is what it is a kind of, and `others` are its other foods. `whole` is whether every word is known."""

    head: str
    others: tuple[str, ...]
    whole: bool
    parts: tuple[Part, ...]


class Compounds:
    def __init__(self, tree: Tree, is_food: Callable[[str], bool]) -> None:
        self._key, self._is_food = tree.lexicon.key, is_food
        self._words = {
            self._key(name): (role, None if role == "filler" else node.name)
            for node in tree.words
            if (role := node.stated["parent"])
            for name in (node.name, *node.chinese)
        }

    def read(self, name: str) -> Compound | None:
        """None where the name tells nothing: "milk thistle" ends in no food, and "vegan ham" is no ham."""
        tokens = TOKEN.findall(name)
        parts = self._parts(tokens) if len(tokens) <= LONGEST_NAME else ()
        foods = [part for part in parts if part.is_food and part.role not in ("modifier", "filler")]
        if not foods or not parts[-1].is_known or any(part.role == "substitute" for part in parts):
            return None
        head = next((part for part in reversed(foods) if part.role != "part"), foods[-1])
        whole = all(part.is_known for part in parts)
        return Compound(head.text, tuple(part.text for part in foods if part is not head), whole, parts)

    def _parts(self, tokens: list[str]) -> tuple[Part, ...]:
        """The reading with the fewest unknown words, then the fewest parts, then the longest last part."""
        best: list[tuple[Part, ...]] = [()]  # Of the first 0, 1, 2... tokens
        for end in range(1, len(tokens) + 1):
            lasts = {start: self._part(tokens[start:end]) for start in range(max(0, end - LONGEST_PART), end)}
            readings = ((*best[start], last) for start, last in lasts.items() if last.is_known or start == end - 1)
            best.append(min(readings, key=lambda parts: (sum(not part.is_known for part in parts), len(parts))))
        return best[-1]

    def _part(self, tokens: list[str]) -> Part:
        text = ("" if HAN.match(tokens[-1]) else " ").join(tokens)
        return Part(text, self._is_food(text), *self._words.get(self._key(text), ()))
