"""Find the ingredients in a Chinese line, where no spaces mark the words and the amount may come first or last."""

import re
from dataclasses import dataclass

from ingredient_normalization.chinese.amounts import Amounts
from ingredient_normalization.chinese.trimming import Affixes, Trimmed
from ingredient_normalization.parsed_line import ParsedLine
from ingredient_normalization.words.cleaning import HAN
from ingredient_normalization.words.lexicon import Foods, Lexicon

OR = r"或者是|或者|或是|或|还是|(?<![a-z])or(?![a-z])|(?<![\d])/|/(?!\d)"
LISTING = r"[、+&]|以及|还有"
SEPARATOR = re.compile(rf"({OR})|({LISTING})|[,;:\s–()®]|(?<!\d)[.~-]+(?!\d)")
AND = re.compile("[和与及加跟配]")
LONGEST_FOOD = 8
LONGEST_STRETCH = 60
LISTED = 3


@dataclass
class Candidate:
    """A stretch of a line that may be a name. `listed` is true after 、 or +, which promise another food."""

    trimmed: Trimmed
    listed: bool
    alternative: bool


class ChineseParser:
    def __init__(self, lexicon: Lexicon, foods: Foods) -> None:
        self._foods = foods.keys
        self._amounts = Amounts(lexicon, self._foods)
        self._affixes = Affixes(lexicon, self._foods)
        self._run_together = lexicon.entries("zh/seasonings")
        self._sections = lexicon.sections
        self._endings = tuple(lexicon.entries("zh/endings"))

    def parse(self, text: str) -> ParsedLine:
        """Read cleaned text that has no brackets. Where listed foods stand among other words, those are remarks."""
        candidates, amounts = self._candidates(text)
        chosen = self._choose([c for c in candidates if not c.alternative] or candidates)
        names = tuple(candidate.trimmed.name for candidate in chosen)
        attributes = (word for candidate in candidates for word in candidate.trimmed.attributes)
        others = (c.trimmed.name for c in candidates if c.alternative and c.trimmed.name)
        return ParsedLine(
            names,
            tuple(attributes),
            amount=self._amounts.read(amounts, text.partition(names[0])[0] if names else text),
            alternatives=tuple(name for name in others if self._food_score(name) > 0),
        )

    def _choose(self, candidates: list[Candidate]) -> list[Candidate]:
        named = [(self._food_score(c.trimmed.name), c) for c in candidates if c.trimmed.name]
        best = max((score for score, _ in named), default=0)
        first = next((c for score, c in named if score == best), None)
        return [c for score, c in named if score == LISTED or c is first or (c.listed and score > 0)]

    def _food_score(self, name: str) -> int:
        """How much a stretch looks like a food's name, from a listed food down to -1 for stray letters."""
        if name in self._sections:
            return 1
        if name in self._foods:
            return LISTED
        if not HAN.search(name):
            return -1
        if any(name[start:] in self._foods for start in range(1, len(name) - 1)):
            return 2
        return int(name.endswith(self._endings) or name[-1] in self._foods)

    def _candidates(self, text: str) -> tuple[list[Candidate], list[str]]:
        """The stretches that may be names, and the amounts between them."""
        pieces = SEPARATOR.split(self._amounts.joined(text))
        texts, ors, listings = pieces[::3], [None, *pieces[1::3]], [None, *pieces[2::3], None]
        candidates, amounts = [], []
        alternative = seen = False
        for index, piece in enumerate(texts):
            alternative = alternative or (seen and bool(ors[index]))
            stretches, found = self._amounts.split(piece)
            amounts += found
            for stretch in filter(None, stretches):
                for trimmed in self._trimmed_names(stretch[:LONGEST_STRETCH]):
                    candidates.append(Candidate(trimmed, bool(listings[index] or listings[index + 1]), alternative))
                    seen = seen or (bool(trimmed.name) and self._food_score(trimmed.name) > 0)
                    alternative = alternative and not trimmed.name
        return candidates, amounts

    def _trimmed_names(self, stretch: str) -> list[Trimmed]:
        trimmed = self._affixes.strip(stretch)
        if not trimmed.name or trimmed.name in self._foods:
            return [trimmed]
        if parts := self._foods_run_together(trimmed.name):
            return [trimmed._replace(name=""), *parts]
        return self._foods_joined(trimmed.name) or [trimmed]

    def _foods_joined(self, text: str) -> list[Trimmed]:
        """The foods of 盐和胡椒粉. 加, 跟 and 配 occur inside names too, so they need a listed food on both sides."""
        for conjunction in AND.finditer(text, 1, min(len(text) - 1, LONGEST_FOOD)):
            left = self._affixes.strip(text[: conjunction.start()])
            if left.name in self._foods:
                right = self._trimmed_names(text[conjunction.end() :])
                return [left, *right] if conjunction[0] in "和与及" or right[-1].name in self._foods else []
        return []

    def _foods_run_together(self, text: str) -> list[Trimmed]:
        """The foods of a list that has no commas, such as 葱姜蒜, by its cut into the fewest foods."""
        best: dict[int, list[Trimmed]] = {0: []}
        for end in range(1, len(text) + 1):
            for start in range(max(0, end - LONGEST_FOOD), end):
                if start not in best or (end in best and len(best[end]) <= len(best[start]) + 1):
                    continue
                if trimmed := self._affixes.cut_food(text[start:end]):
                    best[end] = [*best[start], trimmed]
        parts = best.get(len(text), [])
        return parts if parts and self._is_list([part.name for part in parts]) else []

    def _is_list(self, names: list[str]) -> bool:
        """草莓酱 and 香菜油 are one food each. Two foods are a list only if both are seasonings."""
        seasonings = sum(name in self._run_together for name in names)
        if len(names) >= 3:
            return seasonings >= 3 or all(len(name) > 1 or name in self._run_together for name in names)
        is_made_from = names[-1] in self._endings and names[0] not in self._endings
        return seasonings == 2 and not is_made_from
