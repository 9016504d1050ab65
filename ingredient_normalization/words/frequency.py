"""How common a word is in general text, by wordfreq's tables. A common word is nobody's typo."""

import math
from functools import cache

# Their words look most like misspelt English: "harina", "mehl".
NEIGHBOURS = ("de", "es", "fr", "it", "nl", "pt")


def zipf(word: str, language: str) -> float:
    """log10 of the word's uses in a billion words: about 3 for "beet", 1 for "choclate", 0 if it is unknown."""
    return math.log10(_table(language).get(word, 1e-9)) + 9


def foreign_zipf(word: str) -> float:
    """The word's highest `zipf` in the neighbouring languages, whose short tables end at 3."""
    return max(zipf(word, language) for language in NEIGHBOURS)


@cache
def _table(language: str) -> dict[str, float]:
    from wordfreq import get_frequency_dict

    table: dict[str, float] = get_frequency_dict(language, "small" if language in NEIGHBOURS else "large")
    return table
