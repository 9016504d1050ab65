"""A recipe as words: short texts for a text encoder, of which SigLIP reads only 64 tokens, and a bag of all words."""

from collections.abc import Sequence

import regex

from training.data import Recipes
from training.tower_options import Part

LAST_WORDS = 42

_UNSPACED = regex.compile(r"\p{Han}|[^\s\p{Han}]+")
_WORD = regex.compile(r"\p{Han}|[\p{L}--\p{Han}]+", regex.VERSION1)
_COLUMNS = {"ingredients": "ingredient_lines", "steps": "instructions"}


def texts_of(recipes: Recipes, part: Part) -> list[str]:
    """One part of each recipe; empty where the recipe lacks it."""
    if part == "title":
        return [title.strip() for title in recipes.column("title")]
    if part == "ingredients":
        return [f"recipe with {', '.join(names)}" if names else "" for names in recipes.column("ingredients")]
    return [_ending(steps) for steps in recipes.column("instructions")]


def _ending(steps: list[str]) -> str:
    """The last steps say how the dish looks on the plate; the first ones say to heat the oven."""
    text = " ".join(" ".join(steps).split())
    starts = [word.start() for word in _UNSPACED.finditer(text)][-LAST_WORDS:]
    return text[starts[0] :] if starts else ""


def words_of(recipes: Recipes, parts: Sequence[Part]) -> list[set[str]]:
    """Each recipe's words in these parts. A canonical ingredient name counts as one more word."""
    bags: list[set[str]] = [set() for _ in range(len(recipes))]
    for part in parts:
        texts = recipes.column("title") if part == "title" else map(" ".join, recipes.column(_COLUMNS[part]))
        for bag, text in zip(bags, texts, strict=True):
            bag.update(_WORD.findall(text.lower()))
    if "ingredients" in parts:
        for bag, names in zip(bags, recipes.column("ingredients"), strict=True):
            bag.update(names)
    return bags
