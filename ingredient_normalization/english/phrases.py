"""Cut an English line into words and phrases, and say what each one does."""

import re
from enum import Enum, auto
from typing import NamedTuple

from ingredient_normalization.words.cleaning import TRADEMARK
from ingredient_normalization.words.lexicon import Foods, Lexicon
from ingredient_normalization.words.spelling import words_of

LONGEST_PHRASE = 6
LETTERS = r"[^\s\d\-–~()/,、;:.&+%®']+"
DOTTED = re.compile(r"\b([a-bd-f])\.(\d)\.")  # A.1. sauce
TOKEN = re.compile(
    rf"""\d+(?:[.,/]\d+)*%?            # 1, 1.5, 3/4, 2%
      | and/or | w/ | \bn/a\b | \b[a-wyz]\d{{1,2}}\b(?!/)  # v8, t65; but x2 is an amount
      | {LETTERS}(?:['-]{LETTERS})*
      | [,、;:&+/®] | (?<=\s)[-–]+(?=\s) | –+(?!\s?\d) | \.(?=\s)""",
    re.VERBOSE,
)


class Role(Enum):
    FOOD = auto()  # A listed food.
    WORD = auto()  # Any other part of a name.
    NUMBER = auto()
    UNIT = auto()  # Left out before a name: "cup", "head".
    FORM = auto()  # Left out before or after a name: "slice", "sprig".
    PREPARATION = auto()
    DESCRIPTOR = auto()  # Makes no other product: "large", "organic", a brand.
    LINK = auto()  # Left out at either end of a name, and kept inside: "of", "de".
    NOTE = auto()  # What follows is about the food: "for", "such as".
    COMMA = auto()
    AND = auto()
    OR = auto()


ROLE_LISTS = {
    "en/brands": Role.DESCRIPTOR,
    "en/descriptors": Role.DESCRIPTOR,
    "en/preparations": Role.PREPARATION,
    "en/units": Role.UNIT,
    "en/forms": Role.FORM,
    "en/notes": Role.NOTE,
    "en/modifiers": Role.WORD,
}
GRAMMAR = {
    **dict.fromkeys(("and", "&", "+"), Role.AND),
    **dict.fromkeys(("or", "and/or", "/"), Role.OR),
    **dict.fromkeys((",", "、", ";", ":", "-", "--", "–", "––"), Role.COMMA),
    **dict.fromkeys(("of", "de", "di", "du", "a", "an", "the", "x"), Role.LINK),
    "w/": Role.NOTE,
    "n/a": Role.NUMBER,
}
DROPPED = (Role.NUMBER, Role.UNIT, Role.FORM, Role.PREPARATION, Role.DESCRIPTOR, Role.LINK)


class Token(NamedTuple):
    text: str
    role: Role


class Tagger:
    def __init__(self, lexicon: Lexicon, foods: Foods) -> None:
        self._key = lexicon.word_key
        self._foods = foods.keys
        listed = {entry: role for name, role in ROLE_LISTS.items() for entry in lexicon.entries(name)}
        self._words = listed | GRAMMAR
        # Measures have plurals and phrases have spacings. Other words match as written: "french" is no "french's".
        self._roles = {
            lexicon.key(entry): role
            for entry, role in listed.items()
            if role in (Role.UNIT, Role.FORM) or len(words_of(entry)) > 1
        }

    def tag(self, text: str) -> list[Token]:
        """Phrases are found from the right, where English puts the head: "1 pound cake flour" has no pound cake."""
        words = self._without_stray_marks(TOKEN.findall(DOTTED.sub(r"\1\2 ", text)))
        keys = [self._key(word) or word for word in words]
        tokens = []
        end = len(words)
        while end:
            start, role = self._phrase_ending_at(words, keys, end)
            tokens.append(Token(" ".join(words[start:end]), role))
            end = start
        tokens.reverse()
        return _with_trademarks_as_brands(tokens) if TRADEMARK in text else tokens

    def _without_stray_marks(self, words: list[str]) -> list[str]:
        """A full stop after an abbreviation ends nothing, and a slash in "100g/4oz" offers no alternative."""
        kept: list[str] = []
        for word in words:
            if word not in (".", "/"):
                kept.append(word)
            elif kept and len(kept[-1]) > 2 and self._role(kept[-1]) not in DROPPED:
                kept.append("," if word == "." else word)
        return kept

    def _phrase_ending_at(self, words: list[str], keys: list[str], end: int) -> tuple[int, Role]:
        found = None
        key = keys[end - 1]
        for start in range(end - 2, max(end - LONGEST_PHRASE, 0) - 1, -1):
            key = keys[start] + key
            if key in self._foods and not self._is_measure(words, start):
                found = start, Role.FOOD
            elif key in self._roles and words[start] not in ("a", "an"):
                found = start, self._roles[key]
        return found or (end - 1, self._role(words[end - 1]))

    def _is_measure(self, words: list[str], index: int) -> bool:
        """In "1 c love" and "a corn" the first word is no part of a name."""
        after_number = index > 0 and words[index - 1][0].isdigit()
        word = words[index]
        return word == "a" or (after_number and len(word) < 3 and self._role(word) is Role.UNIT)

    def _role(self, word: str) -> Role:
        if word[0].isnumeric() and word.isascii():
            return Role.NUMBER
        if role := self._words.get(word):
            return role
        key = self._key(word)
        role = self._roles.get(key)
        if role in (Role.UNIT, Role.FORM):
            return role
        if key in self._foods:
            return Role.FOOD
        if role is None and "-" in word and all(self._role(part) in (*DROPPED, Role.AND) for part in words_of(word)):
            return Role.DESCRIPTOR  # "one-inch-thick"
        return role or Role.WORD


def _with_trademarks_as_brands(tokens: list[Token]) -> list[Token]:
    """The words before ® are a brand, unless they are the food itself, as in "Tabasco® sauce"."""
    kept: list[Token] = []
    for index, token in enumerate(tokens):
        if token.text != TRADEMARK:
            kept.append(token)
        elif kept and kept[-1].role is not Role.FOOD and any(t.role is Role.FOOD for t in tokens[index:]):
            kept = [Token(t.text, Role.DESCRIPTOR) if t.role in (Role.WORD, Role.FOOD) else t for t in kept]
    return kept
