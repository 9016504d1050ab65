"""Names that say the same in other words: "rocket pesto", "stock of veal", "gouda cheese", 西红柿汁."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from weakref import WeakKeyDictionary

from ingredient_normalization.english.typos import COMMON
from ingredient_normalization.words.cleaning import is_chinese
from ingredient_normalization.words.frequency import zipf
from ingredient_normalization.words.lexicon import Lexicon
from ingredient_normalization.words.spelling import words_of

LONGEST_PART = 4
USUAL_ENDING = 3

# Indexing the listed names takes a second, so the matchers of one lexicon start from copies of the same indexes.
_LISTED: WeakKeyDictionary[Lexicon, tuple[dict[Any, set[str]], dict[Any, set[str]]]] = WeakKeyDictionary()


class Rewordings:
    """Known names by their wording, once synonyms inside them are replaced, and by their words in any order."""

    def __init__(self, lexicon: Lexicon, unlisted: Iterable[str]) -> None:
        self._lexicon = lexicon
        self._parts = lexicon.foods | {lexicon.key(alias): name for alias, name in lexicon.variants.items()}
        self._modifiers = lexicon.entries("en/modifiers")
        self._by_wording: dict[str, set[str]] = {}
        self._by_words: dict[tuple[str, ...], set[str]] = {}
        if lexicon not in _LISTED:
            for name in (*lexicon.spellings("en"), *lexicon.spellings("zh")):
                self.add(name)
            _LISTED[lexicon] = self._by_wording, self._by_words
        self._by_wording, self._by_words = (dict(index) for index in _LISTED[lexicon])
        for name in unlisted:
            self.add(name)

    def add(self, name: str) -> None:
        wording = self._wording(name)
        joined, words = "".join(wording), _in_any_order(wording)
        self._by_wording[joined] = {name, *self._by_wording.get(joined, ())}
        if not is_chinese(name):
            self._by_words[words] = {name, *self._by_words.get(words, ())}

    def synonyms(self, name: str) -> list[str]:
        return sorted(self._by_wording.get("".join(self._wording(name)), ()))

    def reorderings(self, name: str) -> Iterator[tuple[str, str | None]]:
        """Known names with the same words, each with why it may be another food, as "chocolate milk" is."""
        for other in sorted(self._by_words.get(_in_any_order(self._wording(name)), ())):
            heads = {self._head(each) for each in (name, other)}
            yield other, "its last word names another food" if len(heads & self._heads) == 2 else None

    def short_forms(self, name: str) -> list[str]:
        """The listed food that is `name` without the word for its kind, or with it."""
        *rest, last = words_of(name) or [""]
        short = self._lexicon.find(" ".join(rest))
        if short and short in self._kinds.get(self._lexicon.key(last), ()):
            return [short]
        longer = ((kind, self._lexicon.find(f"{name} {kind}")) for kind in self._kinds)
        found = [long for kind, long in longer if long and long in self._kinds[kind]]
        return found if found and not rest and zipf(last, "en") < COMMON else []

    @cached_property
    def _heads(self) -> set[str]:
        """The keys of words that can say what a thing is: foods, and words that end many foods' names."""
        endings = Counter(self._head(item.name) for item in self._lexicon.items("en/foods"))
        return {key for key, count in endings.items() if count >= USUAL_ENDING} | self._lexicon.foods.keys()

    @cached_property
    def _kinds(self) -> dict[str, set[str]]:
        """For a word such as "cheese", the foods that are of that kind."""
        topics: dict[str, set[str]] = {}
        for item in self._lexicon.items("en/foods"):
            topics.setdefault(PurePosixPath(item.file).stem, set()).add(self._lexicon.find(item.name) or item.name)
        return {
            self._lexicon.key(item.name): {name for topic in item.aliases for name in topics.get(topic, ())}
            for item in self._lexicon.items("en/kinds")
        }

    def _wording(self, name: str) -> list[str]:
        """The keys of the name's words, with each listed part in its canonical words."""
        pieces = self._pieces(name)
        wording: list[str] = []
        start = 0
        while start < len(pieces):
            end, words = self._part_at(pieces, start)
            wording += words
            start = end
        return wording

    def _part_at(self, pieces: list[str], start: int) -> tuple[int, list[str]]:
        for end in range(min(len(pieces), start + LONGEST_PART), start, -1):
            key = "".join(pieces[start:end])
            if (end - start < len(pieces) or key not in self._lexicon.foods) and (canonical := self._parts.get(key)):
                words = self._pieces(canonical)
                # "pepper" alone is black pepper, but not in "pepper jelly": a part is never made more specific.
                # Nor is a Chinese part shortened, as its last character may belong to the next word.
                part = pieces[start:end]
                is_unsafe = set(part) < set(words) or (is_chinese(key) and set(words) < set(part) and end < len(pieces))
                return end, part if is_unsafe or len(key) == 1 < len(words) else words
        return start + 1, [pieces[start]]

    def _head(self, name: str) -> str:
        """The key of the word that says what a thing is: "leg" in "lamb leg", "leg of lamb" and "leg, low fat"."""
        words = words_of(name.partition(" of ")[0]) or [""]
        has_afterthought = len(words) > 2 and " ".join(words[-2:]) in self._modifiers
        return self._lexicon.word_key(words[-3 if has_afterthought else -1])

    def _pieces(self, name: str) -> list[str]:
        return list(name) if is_chinese(name) else [self._lexicon.word_key(word) for word in words_of(name)]


def _in_any_order(wording: list[str]) -> tuple[str, ...]:
    return tuple(sorted(word for word in wording if word != "of"))
