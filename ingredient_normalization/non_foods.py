"""Tell foods from what else recipes list among their ingredients: pans, foil, shops and stray adjectives."""

from functools import lru_cache

from ingredient_normalization.words.cleaning import is_chinese
from ingredient_normalization.words.lexicon import Foods, Lexicon
from ingredient_normalization.words.spelling import words_of

LONGEST_UTENSIL = 3  # Words


class NonFoods:
    """A listed food is never among them."""

    def __init__(self, lexicon: Lexicon, foods: Foods) -> None:
        self._key = lexicon.key
        self._foods = foods
        self._utensils = set(map(lexicon.key, lexicon.entries("en/utensils")))
        self._vessels = set(map(lexicon.key, lexicon.entries("en/vessels")))
        self._fillers = lexicon.entries("en/fillers")
        self._chinese = lexicon.entries("zh/utensils")
        self._chinese_endings = tuple(word for word in self._chinese if len(word) > 1)
        self.is_utensil = lru_cache(maxsize=50_000)(self._is_utensil)

    def _is_utensil(self, name: str) -> bool:
        """By its last words. After a food, a vessel is part of a dish's name: "potato skillet"."""
        if name in self._foods:
            return False
        if is_chinese(name):
            return name in self._chinese or name.endswith(self._chinese_endings)
        words = name.split()
        endings = [self._key(" ".join(words[-length:])) for length in range(1, LONGEST_UTENSIL + 1)]
        if len(words) > 1 and endings[0] in self._vessels:
            return not self._foods.ends(" ".join(words[:-1])) or not self._utensils.isdisjoint(endings[1:])
        return not self._utensils.isdisjoint(endings)

    def shares_a_utensil(self, name: str, alternative: str) -> bool:
        """Whether the name only begins one: "a candy or instant-read thermometer"."""
        first, _, last = alternative.rpartition(" ")
        return bool(first) and " " not in name and self.is_utensil(alternative) and self.is_utensil(f"{name} {last}")

    def says_nothing(self, name: str) -> bool:
        """What is left of a line that was cut in two: "dried", "light green"."""
        return self._fillers.issuperset(words_of(name)) and name not in self._foods
