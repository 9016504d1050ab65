"""Cut an English line into words and phrases, and say what each one does."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ingredient_normalization.amounts import UNITS
from ingredient_normalization.words.cleaning import TRADEMARK
from ingredient_normalization.words.lexicon import Foods, Lexicon
from ingredient_normalization.words.spelling import words_of

LONGEST_PHRASE = 6
LETTERS = r"[^\s\d\-–~()/,、;:.&+%®']+"
DOTTED = re.compile(r"\b([a-bd-f])\.(\d)\.")  # A.1. sauce
RANGE_DASH = re.compile(r"(?<=\d) ?[-–~] ?(?=\.?\d)")
TOKEN = re.compile(
    rf"""(?:(?<![^ ])\.)?\d+(?:[.,/]\d+)*%?  # 1, 1.5, .5, 3/4, 2%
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


# A member is slow to look up on its class, and each line takes some hundred looks.
FOOD, WORD, NUMBER, UNIT, FORM, PREPARATION, DESCRIPTOR, LINK, NOTE, COMMA, AND, OR = Role

ROLE_LISTS = {
    "en/brands": DESCRIPTOR,
    "en/descriptors": DESCRIPTOR,
    "en/preparations": PREPARATION,
    "en/units": UNIT,
    "en/forms": FORM,
    "en/notes": NOTE,
    "en/modifiers": WORD,
}
GRAMMAR = {
    **dict.fromkeys(("and", "&", "+"), AND),
    **dict.fromkeys(("or", "and/or", "/"), OR),
    **dict.fromkeys((",", "、", ";", ":", "-", "--", "–", "––"), COMMA),
    **dict.fromkeys(("of", "de", "di", "du", "a", "an", "the", "x"), LINK),
    **dict.fromkeys(("up", "off", "out", "down", "apart"), LINK),  # "chopped up ham"
    **dict.fromkeys(("w/", "minus"), NOTE),
    "n/a": NUMBER,
}
DROPPED = (NUMBER, UNIT, FORM, PREPARATION, DESCRIPTOR, LINK)


class Token(NamedTuple):
    text: str
    role: Role


class Tagger:
    def __init__(self, lexicon: Lexicon, foods: Foods) -> None:
        self._key = lexicon.word_key
        self._foods = foods.keys
        listed = dict.fromkeys(UNITS, UNIT)
        listed |= {entry: role for name, role in ROLE_LISTS.items() for entry in lexicon.entries(name)}
        self._words = listed | GRAMMAR
        # Measures have plurals and phrases have spacings. Other words match as written: "french" is no "french's".
        self._roles = {
            lexicon.key(entry): role
            for entry, role in listed.items()
            if role in (UNIT, FORM) or len(words_of(entry)) > 1
        }
        self._endings = _endings_of(frozenset((*self._foods, *self._roles)))
        self._token = lru_cache(maxsize=100_000)(self._token_uncached)

    def tag(self, text: str) -> list[Token]:
        """Phrases are found from the right, where English puts the head: "1 pound cake flour" has no pound cake."""
        if "." in text:
            text = DOTTED.sub(r"\1\2 ", text)
        words = TOKEN.findall(RANGE_DASH.sub(" to ", text) if "-" in text or "–" in text or "~" in text else text)
        if "." in words or "/" in words:
            words = self._without_stray_marks(words)
        keys = [self._key(word) or word for word in words]
        tokens = []
        end = len(words)
        while end:
            if end > 1 and keys[end - 2] + keys[end - 1] in self._endings:
                end, token = self._phrase_ending_at(words, keys, end)
            else:
                end, token = end - 1, self._token(words[end - 1])
            tokens.append(token)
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

    def _phrase_ending_at(self, words: list[str], keys: list[str], end: int) -> tuple[int, Token]:
        found = None
        key = keys[end - 1]
        for start in range(end - 2, max(end - LONGEST_PHRASE, 0) - 1, -1):
            key = keys[start] + key
            if key not in self._endings:
                break
            if key in self._foods and not self._is_measure(words, start):
                found = start, Token(" ".join(words[start:end]), FOOD)
            elif key in self._roles and words[start] not in ("a", "an"):
                found = start, Token(" ".join(words[start:end]), self._roles[key])
        return found or (end - 1, self._token(words[end - 1]))

    def _token_uncached(self, word: str) -> Token:
        return Token(word, self._role(word))

    def _is_measure(self, words: list[str], index: int) -> bool:
        """In "1 c love" and "a corn" the first word is no part of a name."""
        after_number = index > 0 and words[index - 1][0].isdigit()
        word = words[index]
        return word == "a" or (after_number and len(word) < 3 and self._role(word) is UNIT)

    def _role(self, word: str) -> Role:
        if word.lstrip(".")[:1].isdigit() and word.isascii():
            return NUMBER
        if role := self._words.get(word):
            return role
        key = self._key(word)
        role = self._roles.get(key)
        if role in (UNIT, FORM):
            return role
        if key in self._foods:
            return FOOD
        return role or (DESCRIPTOR if "-" in word and self._describes(words_of(word)) else WORD)

    def _describes(self, parts: list[str]) -> bool:
        """As "one-inch-thick" and "taco-size" do."""
        return all(self._role(part) in (*DROPPED, AND) for part in parts) or parts[-1] in ("size", "sized", "shaped")


@lru_cache(maxsize=4)
def _endings_of(keys: frozenset[str]) -> frozenset[str]:
    """Whatever is not among these can grow into no phrase."""
    return frozenset(key[start:] for key in keys for start in range(len(key)))


def _with_trademarks_as_brands(tokens: list[Token]) -> list[Token]:
    """The words before ® are a brand, unless they are the food itself, as in "Tabasco® sauce"."""
    kept: list[Token] = []
    for index, token in enumerate(tokens):
        if token.text != TRADEMARK:
            kept.append(token)
        elif kept and kept[-1].role is not FOOD and any(t.role is FOOD for t in tokens[index:]):
            kept = [Token(t.text, DESCRIPTOR) if t.role in (WORD, FOOD) else t for t in kept]
    return kept
