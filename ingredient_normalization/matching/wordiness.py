"""Names that say no more than a listed food's does: "slender green bean", "sesame tahini", "baby kale leaf"."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import PurePosixPath

from ingredient_normalization.words.lexicon import Lexicon
from ingredient_normalization.words.spelling import words_of

MOST_QUALIFIERS = 3


class Wordiness:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._qualifiers = {lexicon.key(item.name): item.aliases for item in lexicon.items("en/qualifiers")}
        self._topics: dict[str, str] = {}
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for item in lexicon.items("en/foods"):
            food = lexicon.find(item.name) or item.name
            self._topics.setdefault(food, PurePosixPath(item.file).stem)
            self._spellings[food] += (item.name, *item.aliases)

    def food_of(self, name: str) -> str | None:
        """The listed food that is left when the fewest qualifiers are taken off."""
        if not self._qualifiers:  # A vocabulary from before this list reads names as it did then.
            return None
        for words, qualifiers in self._shortenings(name.replace("-style ", " ").split()):
            food = self._lexicon.find(" ".join(words)) or self._without_kind(words) or self._said_twice(words)
            if food and all(self._fits(qualifier, food) for qualifier in qualifiers):
                return food
        return None

    def _shortenings(self, words: list[str]) -> Iterator[tuple[list[str], list[str]]]:
        places = [place for place, word in enumerate(words) if self._lexicon.key(word) in self._qualifiers]
        for count in range(min(len(words) - 1, MOST_QUALIFIERS) + 1):
            for gone in combinations(places, count):
                yield [word for place, word in enumerate(words) if place not in gone], [words[place] for place in gone]

    def _fits(self, qualifier: str, food: str) -> bool:
        topics = self._qualifiers[self._lexicon.key(qualifier)]
        return not topics or self._topics.get(food) in topics

    def _without_kind(self, words: list[str]) -> str | None:
        """As "kale leaf" is kale, so "baby kale leaf" is baby kale."""
        find = self._lexicon.find
        if len(words) > 2 and (kind := find(words[-2])) and kind == find(" ".join(words[-2:])):
            return find(" ".join(words[:-1]))
        return None

    def _said_twice(self, words: list[str]) -> str | None:
        """A food whose other names hold all the other words: tahini is also "sesame paste"."""
        keys = [self._lexicon.word_key(word) for word in words_of(" ".join(words))]
        for start, end in sorted(combinations(range(len(words) + 1), 2), key=lambda span: span[0] - span[1]):
            if food := self._lexicon.find(" ".join(words[start:end])):
                spellings = [list(map(self._lexicon.word_key, words_of(each))) for each in self._spellings[food]]
                if set().union(*spellings).issuperset(keys) and keys[-1] in (each[-1] for each in spellings):
                    return food
        return None
