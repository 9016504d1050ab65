"""Keep the recipes that have some ingredients and lack others."""

import logging
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz, process

from ingredient_normalization.facts.relations import Relations
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.cleaning import clean_name, is_chinese
from pipelines.errors import UsageError
from training.data import Recipes

MIN_SIMILARITY = 60

log = logging.getLogger(__name__)


class IngredientFilter:
    """The recipes' names may be those of an older vocabulary than this one."""

    def __init__(self, vocabulary: Vocabulary, recipes: Recipes) -> None:
        self.recipes, self.ingredients = recipes, recipes.column("ingredients")
        self.names = {name for names in self.ingredients for name in names}
        self.vocabulary, self.relations = vocabulary, Relations(vocabulary.facts)

    def test(self, with_: Sequence[str], without: Sequence[str]) -> Callable[[int], bool]:
        """Whether the recipe of a row passes. An alternative, or a mention in a line or the title, rules it out too."""
        wanted, unwanted = ([food for name in names for food in self._foods(name)] for names in (with_, without))
        if both := set(wanted) & set(unwanted):
            raise UsageError(f"No recipe is both with and without {min(both)}.")
        required = [self._related(food, self.relations.is_form_of) for food in wanted]
        banned = {name for food in unwanted for name in self._related(food, self.relations.may_hold)}

        def passes(row: int) -> bool:
            names = self.ingredients[row]
            if not banned.isdisjoint(names) or any(forms.isdisjoint(names) for forms in required):
                return False
            return not any(self._speaks_of(self.recipes[row : row + 1], food) for food in unwanted)

        return passes

    def _speaks_of(self, recipe: Recipes, food: str) -> bool:
        (title,), (lines,) = recipe.column("title"), recipe.column("ingredient_lines")
        if any(self.relations.mentions(text, food) for text in (title, *lines)):
            return True
        return any(self.relations.may_hold(name, food) for name in self.vocabulary.foods(lines))

    def _foods(self, typed: str) -> list[str]:
        """A word that the vocabulary reads as no food, such as "sauce", stands as it is."""
        name = clean_name(typed)
        if not any(map(str.isalpha, name)):
            raise UsageError(f"{typed!r} is not an ingredient's name.")
        if self.relations.is_listed(name):
            return [self.vocabulary.facts.entry(name)]
        return self.vocabulary.normalize(typed) or [name]

    def _related(self, food: str, relation: Callable[[str, str], bool]) -> set[str]:
        if related := {name for name in self.names if relation(name, food)}:
            return related
        is_translated = self.vocabulary.facts.of(food).english or self.vocabulary.facts.tree.chinese(food)
        if not is_translated and is_chinese(food) not in map(is_chinese, self.names):  # It would rule out nothing.
            raise UsageError(f'The recipes name their ingredients in another language than "{food}". Use theirs.')
        if not self.relations.is_listed(food):
            close = process.extract(food, sorted(self.names), scorer=fuzz.ratio, limit=3, score_cutoff=MIN_SIMILARITY)
            guesses = " or ".join(f'"{name}"' for name, *_ in close)
            advice = f"Did you mean {guesses}?" if guesses else "`dishlens vocab list` shows the names."
            raise UsageError(f'No recipe or word list has the ingredient "{food}". {advice}')
        log.warning("No recipe lists %s as an ingredient.", food)
        return set()
