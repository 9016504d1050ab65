"""All that is known of a line, as `dishlens parse` prints it and `lines.parquet` stores it."""

from typing import TypedDict

from ingredient_normalization.vocabulary import Vocabulary


class Food(TypedDict):
    name: str
    allergens: list[str] | None
    meat: bool | None
    english: str | None


class WantedFood(Food):
    alternatives: list[Food]


class Line(TypedDict):
    line: str
    quantity: float | None
    quantity_max: float | None
    unit: str | None
    grams: float | None
    foods: list[WantedFood]


def describe(vocabulary: Vocabulary, line: str) -> Line:
    """The foods are the line's canonical names. Alternatives belong to the last of them."""
    names, _, _, amount, alternatives = vocabulary.read(line)
    foods: list[WantedFood] = [{**_food(vocabulary, name), "alternatives": []} for name in names]
    if foods and alternatives:
        foods[-1]["alternatives"] = [_food(vocabulary, name) for name in alternatives]
    return {
        "line": line,
        "quantity": amount.quantity,
        "quantity_max": amount.quantity_max,
        "unit": amount.unit,
        "grams": amount.grams,
        "foods": foods,
    }


def _food(vocabulary: Vocabulary, name: str) -> Food:
    facts = vocabulary.facts.of(name)
    allergens = None if facts.allergens is None else list(facts.allergens)
    return {"name": name, "allergens": allergens, "meat": facts.meat, "english": facts.english}
