"""Keep the recipes that have some ingredients and lack others."""

import logging
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz, process

from ingredient_normalization.matching.relations import Relations
from ingredient_normalization.words.cleaning import clean_name, is_chinese
from pipelines.errors import UsageError
from pipelines.models.files import VOCABULARY
from pipelines.store.kinds import TrainedModel
from pipelines.vocabulary.stage import load_vocabulary
from training.data import Recipes

MIN_SIMILARITY = 60

log = logging.getLogger(__name__)


class IngredientFilter:
    def __init__(self, model: TrainedModel, recipes: Recipes) -> None:
        self.recipes, self.ingredients = recipes, recipes.column("ingredients")
        self.names = {name for names in self.ingredients for name in names}
        self.vocabulary = load_vocabulary(model.path / VOCABULARY)
        self.relations = Relations(self.vocabulary.matcher.lexicon)

    def test(self, with_: Sequence[str], without: Sequence[str]) -> Callable[[int], bool]:
        """Whether the recipe of a row passes. A mention in a line or the title is enough to rule a recipe out."""
        wanted, unwanted = ([food for name in names for food in self._foods(name)] for names in (with_, without))
        if both := set(wanted) & set(unwanted):
            raise UsageError(f"No recipe is both with and without {min(both)}.")
        required = [self._related(food, self.relations.is_form_of) for food in wanted]
        banned = {name for food in unwanted for name in self._related(food, self.relations.may_hold)}

        def passes(row: int) -> bool:
            names = self.ingredients[row]
            if not banned.isdisjoint(names) or any(forms.isdisjoint(names) for forms in required):
                return False
            recipe = self.recipes[row : row + 1]
            texts = [*recipe.column("title"), *recipe.column("ingredient_lines")[0]]
            return not any(self.relations.mentions(text, food) for text in texts for food in unwanted)

        return passes

    def _foods(self, typed: str) -> list[str]:
        """A word that the vocabulary reads as no food, such as "sauce", stands as it is."""
        if not any(map(str.isalpha, clean_name(typed))):
            raise UsageError(f"{typed!r} is not an ingredient's name.")
        return self.vocabulary.normalize(typed) or [clean_name(typed)]

    def _related(self, food: str, relation: Callable[[str, str], bool]) -> set[str]:
        if related := {name for name in self.names if relation(name, food)}:
            return related
        if is_chinese(food) not in map(is_chinese, self.names):  # It would rule out nothing, and look as if it had.
            raise UsageError(f'The recipes name their ingredients in another language than "{food}". Use theirs.')
        if not self.relations.is_listed(food):
            close = process.extract(food, sorted(self.names), scorer=fuzz.ratio, limit=3, score_cutoff=MIN_SIMILARITY)
            guesses = " or ".join(f'"{name}"' for name, *_ in close)
            advice = f"Did you mean {guesses}?" if guesses else "`dishlens vocab list` shows the names."
            raise UsageError(f'No recipe or word list has the ingredient "{food}". {advice}')
        log.warning("No recipe lists %s as an ingredient.", food)
        return set()
