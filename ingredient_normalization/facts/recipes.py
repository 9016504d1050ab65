"""What a recipe's foods say of the dish."""

from collections.abc import Mapping
from typing import NamedTuple

from ingredient_normalization.facts.values import Facts, mixed


class RecipeFacts(NamedTuple):
    """`allergens` are those known to be there. With `unknown_ingredients`, there may be more."""

    allergens: tuple[str, ...]
    vegetarian: bool | None
    unknown_ingredients: tuple[str, ...]


def recipe_facts(foods: Mapping[str, Facts]) -> RecipeFacts:
    dish, unknown = mixed(foods.values()), tuple(name for name, facts in foods.items() if not facts.known)
    return RecipeFacts(dish.allergens or (), False if dish.meat else None if unknown else True, unknown)
