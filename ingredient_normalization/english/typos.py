"""What a misspelt English word may have been meant to be."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ingredient_normalization.words.frequency import foreign_zipf, zipf
from ingredient_normalization.words.spelling import singulars, stem, unaccented

COMMON = 2.5  # On the Zipf scale: "sorrel" and "morel" are just above it, and the commonest misspellings below.
COMMON_FOREIGN = 3.6
RARE = 2.0
SHORTEST_TYPO = 4
LONG_WORD = 8
MAX_CORRECTIONS = 8
SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        ("ph", "f"),
        ("t?ch|sh", "C"),
        ("c(?=[eiy])|z", "s"),
        ("ck|c|qu?", "k"),
        ("x", "ks"),
        ("dg|g(?=[eiy])", "j"),
        ("(?<=[aeiou])(?:tt?|dd?)(?=[aeiouy])", "t"),
        ("(?<=.)h", ""),
        ("(?<=.)[aeiouy]+w?", ""),
        ("^[aeiou]", "a"),
        (r"(.)\1+", r"\1"),
    )
]


class Correction(NamedTuple):
    cost: float
    word: str
    doubt: str | None


def sound(word: str) -> str:
    """The word's consonants as they are spoken: the same for "vinegar" and "vinigar"."""
    for spelling, replacement in SOUNDS:
        word = spelling.sub(replacement, word)
    return word


class Speller:
    """Corrects towards the word lists' words and the corpus's commonest, so a correction's cost has a bound."""

    def __init__(self, listed: Iterable[str], corpus: Mapping[str, int]) -> None:
        listed = {unaccented(word) for word in listed}
        self._listed = set(map(stem, listed))
        self._corpus = corpus
        self._words = sorted(word for word in {*listed, *corpus} if word.isascii() and word.isalpha() and len(word) > 2)
        self._by_sound = defaultdict(list)
        for word in self._words:
            self._by_sound[sound(word)].append(word)
        self.corrections = lru_cache(maxsize=50_000)(self._corrections)

    def is_suspect(self, word: str) -> bool:
        """Whether it may be a typo at all: no list has it, and it is not common."""
        if len(word) < SHORTEST_TYPO or not (word.isascii() and word.isalpha()) or stem(word) in self._listed:
            return False
        return all(zipf(form, "en") < COMMON for form in (word, *singulars(word)[:1]))

    def _doubt(self, word: str, meant: str, cost: float) -> str | None:
        """Why the correction is not safe, if it is not."""
        import simplemma  # Slow to load

        uses, meant_uses = self._corpus.get(word, 0), self._corpus.get(meant, 0)
        if foreign_zipf(word) >= COMMON_FOREIGN:
            return f'"{word}" is a word of another language'
        if simplemma.is_known(word, lang="en") or word.startswith(("un" + meant, "non" + meant)):
            return f'"{word}" is a word too'
        is_slight = cost < 1 and stem(meant) in self._listed
        if not is_slight and zipf(word, "en") >= RARE:
            return f'"{word}" may be a word too'
        if not is_slight and not meant_uses and zipf(meant, "en") < RARE:
            return f'"{meant}" is a rare word itself'
        if not is_slight and uses >= 5 and uses * 2 > meant_uses:
            return f'recipes use "{word}" too often for a typo'
        if stem(meant) not in self._listed and self.is_suspect(meant) and meant_uses < 3 * max(uses, 1):
            return "neither spelling is clearly the usual one"
        return None

    def _corrections(self, word: str) -> list[Correction]:
        costs: dict[str, float] = {}
        for form in (word, *singulars(word)):
            near = process.extract(form, self._words, scorer=OSA.distance, score_cutoff=2, limit=30)
            for meant in {*(match[0] for match in near), *self._by_sound.get(sound(form), ())}:
                if stem(meant) != stem(word) and (cost := _cost(form, meant)):
                    costs[meant] = min(cost, costs.get(meant, cost))
        likeliest = sorted(costs, key=lambda meant: (costs[meant], meant))[:MAX_CORRECTIONS]
        return [Correction(costs[meant], meant, self._doubt(word, meant, costs[meant])) for meant in likeliest]


def _cost(word: str, meant: str) -> float | None:
    """The slips that turn `meant` into `word`, counted lower if they sound alike; None if they are too many."""
    slips = OSA.distance(word, meant)
    length = max(len(word), len(meant))
    if sound(word) == sound(meant):
        return slips - 0.5 if slips <= 1 + (length >= 6) + (length > LONG_WORD) else None
    if sorted(word) == sorted(meant) and slips == 1:
        return 0.5
    if word[0] != meant[0] and (length < LONG_WORD or slips > 1):
        return None
    return slips if slips <= 1 + (length > LONG_WORD) else None
