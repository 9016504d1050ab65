"""Whether one food is, or may hold, another, in either language."""

import re
from functools import lru_cache

from ingredient_normalization.facts.taxonomy import Taxonomy
from ingredient_normalization.facts.values import ALLERGENS
from ingredient_normalization.words.cleaning import HAN, clean

WORD = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[^\W_])+")
FREE_OF = re.compile(r"\w+[- ](?:free\b(?![- ]range)|substitute\b)")
SEAFOOD = ("fish", "crustaceans", "molluscs")
# Whoever rules out one of these foods means all that has these allergens.
MEANT = {
    **{allergen: (allergen,) for allergen in ALLERGENS},
    "nuts": ("nuts", "peanuts"),
    "dairy": ("milk",),
    "lactose": ("milk",),
    "wheat": ("gluten",),
    "sulfite": ("sulphites",),
    "mollusk": ("molluscs",),
    "shellfish": ("crustaceans", "molluscs"),
    "seafood": SEAFOOD,
}


class Relations:
    def __init__(self, facts: Taxonomy) -> None:
        self._facts, self._lexicon = facts, facts.tree.lexicon
        foods = self._lexicon.items("en/foods") + self._lexicon.items("zh/foods")
        self._aliases = {item.name: item.aliases for item in reversed(foods)}
        self._meant = {self._lexicon.key(facts.entry(food)): allergens for food, allergens in MEANT.items()}
        self._words = lru_cache(maxsize=20_000)(self._words_uncached)

    def is_listed(self, food: str) -> bool:
        return bool(self._facts.is_listed(food) or self._lexicon.find(food) or self._allergens(food))

    def is_form_of(self, name: str, food: str) -> bool:
        """Chicken breast is chicken, and 切达奶酪 is cheese. Chicken stock is a broth, and is not chicken."""
        if not self._names(food).isdisjoint(self._facts.lineage(name)):
            return True
        return not self._facts.is_listed(food) and self._words(name).endswith(self._words(food))

    def may_hold(self, name: str, food: str) -> bool:
        """It errs towards yes: chicken stock may hold chicken, and so may chicken of the woods."""
        facts = self._facts.of(name)
        if not set(self._allergens(food)).isdisjoint(facts.allergens or ()):
            return True
        if facts.meat and self._facts.entry("meat") in self._names(food) and not self.may_hold(name, "seafood"):
            return True
        related = (each for part in self._facts.parts(name) for each in self._facts.lineage(part))
        return any(self._is_in(each, wanted) for each in related for wanted in self._names(food))

    def mentions(self, text: str, food: str) -> bool:
        """One character of a translation is too little: 肉桂 is no meat."""
        names = {*self._names(food), *(name for name in self._facts.tree.chinese(food)[:1] if len(name) > 1)}
        return any(self._is_in(text, each) for each in {*names, *self._aliases.get(food, ())})

    def _names(self, food: str) -> set[str]:
        return {self._facts.entry(food), self._facts.of(food).english or food}

    def _allergens(self, food: str) -> list[str]:
        return [allergen for name in self._names(food) for allergen in self._meant.get(self._lexicon.key(name), ())]

    def _is_in(self, text: str, food: str) -> bool:
        return text == food or self._words(food) in self._words(FREE_OF.sub(" ", text.lower()))

    def _words_uncached(self, text: str) -> str:
        """The keys of its words, each between spaces, so that "egg" is not in "eggplant"."""
        return f" {' '.join(map(self._lexicon.word_key, WORD.findall(clean(text))))} "
