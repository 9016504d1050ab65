"""A raw recipe's own fields as the dataset's columns."""

import json
import re
from datetime import datetime
from typing import Any

import pycld2

from crawlers.details import language_code
from ingredient_normalization.words.lexicon import bundled_lexicon
from pipelines.store.recipes import RawRecipe

CHARACTERS_READ = 400
MOSTLY = 0.75
WORD = re.compile(r"[^\W\d]{3,}|[^\W\da-z]+")
KANA = re.compile("[ぁ-ゖァ-ヺ]")


def stated_columns(recipe: RawRecipe) -> dict[str, Any]:
    return {
        **vars(recipe),
        "key": recipe.own_key or recipe.key,
        "first_key": recipe.key if recipe.own_key else None,
        "language": recipe.language or detected_language(recipe.title, recipe.instructions, recipe.ingredient_lines),
        "extra": json.dumps(recipe.extra, ensure_ascii=False) if recipe.extra else None,
        "collected_at": datetime.fromisoformat(recipe.collected_at) if recipe.collected_at else None,
    }


def detected_language(title: str | None, steps: list[str], lines: list[str]) -> str | None:
    """From the start of the steps and of the ingredients, as a title alone is often in another language."""
    text = " ".join([title or "", " ".join(steps[:3])[: CHARACTERS_READ // 2], *lines])[:CHARACTERS_READ]
    if not text.isprintable():  # CLD2 refuses control characters.
        text = "".join(each if each.isprintable() else " " for each in text)
    code = pycld2.detect(text, isPlainText=True, bestEffort=True)[2][0][1]
    if code != "en" and _is_mostly_english(text):  # A bare list of foods may pass for Scots or Danish.
        return "en"
    return "zh" if code == "ja" and not KANA.search(text) else language_code(code)


def _is_mostly_english(text: str) -> bool:
    words, known = WORD.findall(text.lower()), bundled_lexicon().words
    return sum(word in known or word.removesuffix("s") in known for word in words) > MOSTLY * len(words)
