"""How likely a dish is to hold each food that titles name, so that a written title names no absent one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from training.retrieval.ingredient_votes import tally, voters
from training.retrieval.text_search import terms_of
from training.tokens import tokenize

FOOD_SHARE = 0.6  # A word names a food if so many of the recipes with it in the title have it as an ingredient.
TEMPERATURE = 0.3  # Lower than for all ingredients: a title names those that set a dish apart.


def foods_of(titles: Sequence[str], ingredients: Sequence[Sequence[str]]) -> list[str]:
    """Each recipe's food words, as stems with spaces between them."""
    named, held = [_stems(title) for title in titles], [_stems(" ".join(names)) for names in ingredients]
    uses = Counter(word for words in named for word in words)
    borne_out = Counter(word for words, has in zip(named, held, strict=True) for word in words & has)
    foods = {word for word, count in borne_out.items() if count >= FOOD_SHARE * (uses[word] + 0.5)}
    return [" ".join(sorted((words | has) & foods)) for words, has in zip(named, held, strict=True)]


def _stems(text: str) -> set[str]:
    return {stem for word in tokenize(text) for stem in terms_of(word)}


class TitleFoods:
    def __init__(self, recipes: Sequence[str]) -> None:
        self.recipes = [foods.split() for foods in recipes]
        self.foods = {food for foods in self.recipes for food in foods}

    def presence(self, logits: np.ndarray, words: Sequence[str]) -> dict[str, float]:
        """For each of the words that names a food, the vote for it of the recipes that fit the photo."""
        rows, weights = voters(logits, TEMPERATURE)
        votes = tally((self.recipes[row] for row in rows), weights)
        foods = {word: self.foods.intersection(terms_of(word)) for word in words}
        return {word: min(votes[food] for food in named) for word, named in foods.items() if named}
