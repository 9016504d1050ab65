"""Tell pans and ovens, which some recipes list among their ingredients, from foods."""

from ingredient_normalization.words.cleaning import is_chinese
from ingredient_normalization.words.lexicon import Foods, Lexicon


class Utensils:
    def __init__(self, lexicon: Lexicon, foods: Foods) -> None:
        self._key = lexicon.key
        self._foods = foods
        self._english = set(map(lexicon.key, lexicon.entries("en/utensils")))
        self._chinese = lexicon.entries("zh/utensils")
        self._chinese_endings = tuple(word for word in self._chinese if len(word) > 1)

    def __contains__(self, name: str) -> bool:
        """After a food, a utensil's name is part of a dish's: "potato skillet"."""
        if name in self._foods:
            return False
        if is_chinese(name):
            return name in self._chinese or name.endswith(self._chinese_endings)
        words = name.split()
        for start, word in enumerate(words):
            if self._key(" ".join(words[start:])) in self._english:
                return True
            if word in self._foods:
                break
        return False
