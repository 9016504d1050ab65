"""The facts that a curator can set, and how their values are written in the decisions file."""

import re
from typing import Literal, TypedDict, get_args

from ingredient_normalization.facts.values import ALLERGENS
from ingredient_normalization.words.cleaning import clean_name, is_chinese
from ingredient_normalization.words.spelling import spelling_key

Fact = Literal["parent", "english", "allergens", "meat"]
FACTS: tuple[Fact, ...] = get_args(Fact)

NONE, UNKNOWN = "none", "unknown"
MEAT = {"yes": "yes", "true": "yes", "是": "yes", "no": "no", "false": "no", "否": "no", UNKNOWN: UNKNOWN}


class StatedFacts(TypedDict, total=False):
    """What a curator says of an entry. A key that is missing says nothing; None says "none" or "unknown"."""

    parent: str | None
    english: str | None
    allergens: tuple[str, ...] | None
    meat: bool | None


def written_value(fact: Fact, typed: str) -> str:
    """The one way to write a value, so that equal values compare equal. Raises ValueError."""
    text = clean_name(typed)
    if fact == "meat":
        if text not in MEAT:
            raise ValueError(f'meat is "yes", "no" or "unknown", not "{text}".')
        return MEAT[text]
    if fact == "allergens":
        return text if text in (NONE, UNKNOWN) else _allergens(text)
    if fact == "english" and is_chinese(text):
        raise ValueError(f'"{text}" is not English.')
    return text


def _allergens(text: str) -> str:
    by_key = {spelling_key(allergen): allergen for allergen in ALLERGENS}
    words = re.findall(r"[^\s,;、]+", text)
    if wrong := [word for word in words or [""] if spelling_key(word) not in by_key]:
        raise ValueError(f'"{wrong[0]}" is no allergen. Write "none", "unknown", or some of: {", ".join(ALLERGENS)}.')
    return ", ".join(allergen for key, allergen in by_key.items() if key in map(spelling_key, words))


def stated(fact: Fact, value: str) -> StatedFacts:
    """A written value as a typed one."""
    if fact == "meat":
        return {"meat": None if value == UNKNOWN else value == "yes"}
    if fact == "allergens":
        return {"allergens": None if value == UNKNOWN else () if value == NONE else tuple(value.split(", "))}
    name = None if value == NONE else value
    return {"parent": name} if fact == "parent" else {"english": name}
