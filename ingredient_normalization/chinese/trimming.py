"""Take remarks and cutting words off Chinese names, without biting into 小米 or 粉丝."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ingredient_normalization.words.lexicon import Lexicon

LONGEST_WORD = 10
# Recipes number their ingredients' uses: 砂糖A, 水2.
LABEL = re.compile(r"^[a-z](?=[^a-z])|(?<=[^a-z])[a-z]$|^[-~./%']+|[-~./%']+$")


class Trimmed(NamedTuple):
    name: str
    attributes: tuple[str, ...] = ()


class Affixes:
    def __init__(self, lexicon: Lexicon, foods: Collection[str]) -> None:
        self._foods = foods
        self._cuts = lexicon.entries("zh/forms")
        self._attributes = self._cuts | lexicon.entries("zh/preparations")
        either_side = lexicon.entries("zh/notes") | lexicon.entries("zh/preparations") | lexicon.entries("zh/brands")
        self._before = either_side | lexicon.entries("zh/descriptors") | lexicon.entries("zh/units")
        self._after = either_side | self._cuts
        self._any = self._before | self._after
        self._remarks = tuple(word for word in lexicon.entries("zh/notes") if len(word) > 1)

    def cut_food(self, text: str) -> Trimmed | None:
        """A listed food, perhaps with one cutting word as in 姜片."""
        if text in self._foods:
            return Trimmed(text)
        return Trimmed(text[:-1], (text[-1],)) if text[-1] in self._cuts and text[:-1] in self._foods else None

    def strip(self, text: str) -> Trimmed:
        """The longest listed food that has only affixes around it; else `text` without its unmistakable affixes."""
        if text in self._foods:
            return Trimmed(text)
        text = LABEL.sub("", text)
        starts = _word_runs(text, self._before)
        ends = {len(text) - length: words for length, words in _word_runs(text, self._after, backwards=True).items()}
        if "的" in text[:-1]:  # What stands before 的 describes what follows.
            offset = text.rindex("的", 0, len(text) - 1) + 1
            if (described := self.strip(text[offset:])).name:
                earlier = (word for word in starts[max(starts)] if word in self._attributes)
                return Trimmed(described.name, (*earlier, *described.attributes))
        spans = [(start, end) for start in starts for end in ends if text[start:end] in self._foods]
        if spans:
            start, end = max(spans, key=lambda span: (span[1] - span[0], span[0]))
        elif remarked := self._after_remark(text, ends):
            start, end = remarked
            return Trimmed(text[start:end], tuple(word for word in ends[end] if word in self._attributes))
        elif len(text) in (whole := _word_runs(text, self._any)):
            return Trimmed("", tuple(word for word in whole[len(text)] if word in self._attributes and len(word) > 1))
        else:
            start = max(s for s, words in starts.items() if not words or (len(words[-1]) > 1 and s < len(text)))
            end = min(e for e, words in ends.items() if not words or (len(words[-1]) > 1 and e > start))
        return Trimmed(text[start:end], tuple(word for word in starts[start] + ends[end] if word in self._attributes))

    def _after_remark(self, text: str, ends: Collection[int]) -> tuple[int, int] | None:
        """Where a listed food follows words that are clearly a remark or a brand: 成团即可玉米油, 雄鹰牌咖喱酱."""
        for start in range(2, len(text)):
            before = text[:start]
            if before.endswith("牌") or any(word in before for word in self._remarks):
                for end in sorted(ends, reverse=True):
                    if text[start:end] in self._foods and (end - start > 1 or before.endswith(self._remarks)):
                        return start, end
        return None


def _word_runs(text: str, words: Collection[str], *, backwards: bool = False) -> dict[int, tuple[str, ...]]:
    """Each length of `text`'s start, or end, that consists of `words` alone, with those words."""
    reached: dict[int, tuple[str, ...]] = {0: ()}
    size = len(text)
    for done in range(size):
        if done in reached:
            for length in range(done + 1, min(size, done + LONGEST_WORD) + 1):
                word = text[size - length : size - done] if backwards else text[done:length]
                if word in words:
                    reached.setdefault(length, (*reached[done], word))
    return reached
