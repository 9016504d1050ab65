"""Whether one food is, or may hold, another, as far as their names and the word lists show."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from ingredient_normalization.words.cleaning import HAN, clean
from ingredient_normalization.words.lexicon import Lexicon

WORD = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[^\W_])+")
FREE_OF = re.compile(r"\w+[- ]free\b(?![- ]range)")
# Words for whole lists in `foods/`, beside those of `en/kinds`. They serve to rule out, so they may take too much.
GROUPS = {
    "dairy": ("dairy", "cheeses"),
    "meat": ("meats", "poultry-and-game", "cured-meats-and-sausages", "offal"),
    "pork": ("cured-meats-and-sausages",),
    "poultry": ("poultry-and-game",),
    "seafood": ("fish", "shellfish"),
    "猪肉": ("pork", "cured-meats"),
    "海鲜": ("sea-fish", "shellfish"),
}
CUTS = {  # That are named without their animal
    "beef": ("brisket", "chuck", "filet mignon", "oxtail", "prime rib", "roast", "short rib", "steak", "veal"),
    "pork": ("back rib", "sparerib"),
}


class Relations:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        foods = lexicon.items("en/foods") + lexicon.items("zh/foods")
        self._lists = {item.name: PurePosixPath(item.file).stem for item in reversed(foods)}
        self._aliases = {item.name: item.aliases for item in reversed(foods)}
        self._kinds = {lexicon.key(item.name): item.aliases for item in lexicon.items("en/kinds")}
        self._words = lru_cache(maxsize=20_000)(self._words_uncached)
        self._list_of = lru_cache(maxsize=20_000)(self._list_of_uncached)

    def is_listed(self, food: str) -> bool:
        return bool(self._lexicon.find(food)) or self._lexicon.key(food) in self._kinds or food in GROUPS

    def is_form_of(self, name: str, food: str) -> bool:
        """Chicken breast is chicken, and cheddar is cheese. Chicken stock is in another list, and is not chicken."""
        own_list = self._list_of(name)
        if own_list and self._words(own_list) == self._words(food):
            return True
        if self._is_in_list_of(name, food):
            return self._is_called(name, food) or self._lexicon.key(name).endswith(self._lexicon.key(food))
        if own_list and food in self._lists:
            stem = food.removesuffix("肉") or food  # 鸡肉 is chicken, and so is 鸡腿.
            return own_list == self._lists[food] and self._words(stem) in self._words(name)
        return self._words(name).endswith(self._words(food))

    def may_hold(self, name: str, food: str) -> bool:
        """It errs towards yes: chicken stock may hold chicken, and so may chicken of the woods."""
        if self._is_in_list_of(name, food) or self._list_of(name) in GROUPS.get(food, ()):
            return True
        if self._list_of(name) in ("meats", None) and any(self._is_called(name, cut) for cut in CUTS.get(food, ())):
            return True
        return self._is_called(name, food) or self.is_form_of(name, food)

    def mentions(self, text: str, food: str) -> bool:
        words = self._words(FREE_OF.sub(" ", text.lower()))
        return any(self._words(name) in words for name in self._spellings(food))

    def _list_of_uncached(self, name: str) -> str | None:
        """The file that lists the name, or else its longest ending: "smooth almond butter" is among the nuts."""
        words = name.split()
        endings = (self._lexicon.find(" ".join(words[start:])) for start in range(len(words)))
        return self._lists.get(next(filter(None, endings), ""))

    def _is_in_list_of(self, name: str, food: str) -> bool:
        """Whether the food is a word for a kind, such as "cheese", and the name is listed under it."""
        return self._list_of(name) in self._kinds.get(self._lexicon.key(food), ())

    def _is_called(self, name: str, food: str) -> bool:
        """An alias counts by its last words alone: "cheddar cheese" is cheese, and a "chicken egg" is no chicken."""
        words = self._words(food)
        return words in self._words(name) or any(self._words(each).endswith(words) for each in self._spellings(name))

    def _spellings(self, name: str) -> tuple[str, ...]:
        return name, *self._aliases.get(name, ())

    def _words_uncached(self, text: str) -> str:
        """The keys of its words, each between spaces, so that "egg" is not in "eggplant"."""
        return f" {' '.join(map(self._lexicon.word_key, WORD.findall(clean(text))))} "
