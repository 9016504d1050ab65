"""The parts of a line that its names leave out, and that may name further foods: "beans with bacon"."""

import re

from ingredient_normalization.words.cleaning import clean

MARK = re.compile(r"[(（]|\b(?:with|in|plus|w/)\s|\bor .* and ", re.IGNORECASE)
BREAK = re.compile(r"[(),;]|\b(?:with|in|plus|w/|and|or)\s")
DENIAL = re.compile(r"\b(?:free|without|no|not|non|instead)\b|[不无]")


def asides_of(line: str) -> list[str]:
    if not MARK.search(line):
        return []
    return [text for part in BREAK.split(clean(line))[1:] if (text := part.strip()) and not DENIAL.search(text)]
