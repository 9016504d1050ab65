"""One pass over a corpus: which names its lines hold, as written."""

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from ingredient_normalization.curation.wordings import CuratedParser
from ingredient_normalization.lines import CACHE_SIZE, LONGEST_LINE

EXAMPLES = 3


class NameCounts:
    """Recipes are kept as numbers in one array, to count them again once it is known which names are one."""

    def __init__(self, recipes: Iterable[Iterable[str]], parser: CuratedParser) -> None:
        self._parser = parser
        self._numbers: dict[str, int] = {}
        self._mentions, self._ends = array("I"), array("Q", [0])
        self.examples: dict[str, list[str]] = defaultdict(list)
        self.lines: Counter[tuple[str, ...]] = Counter()  # By their names; blank lines and headings aside.
        names_in = lru_cache(maxsize=CACHE_SIZE)(self._names_in)
        for lines in recipes:
            found = [names for line in lines if (names := names_in(line[:LONGEST_LINE])) is not None]
            self.lines.update(found)
            self._mentions.extend({self._numbers[name] for names in found for name in names})
            self._ends.append(len(self._mentions))

    def recipes_by(self, group: Callable[[str], str] = str) -> Counter[str]:
        """How many recipes have each name, or each group of names."""
        groups = list(map(group, self._numbers))
        return Counter(name for recipe in self._recipes() for name in {groups[number] for number in recipe})

    def recipes_of(self) -> dict[str, "array[int]"]:
        """The recipes that have each name, by their places in the corpus."""
        places = [array("I") for _ in self._numbers]
        for place, recipe in enumerate(self._recipes()):
            for number in recipe:
                places[number].append(place)
        return dict(zip(self._numbers, places, strict=True))

    def _recipes(self) -> Iterator["array[int]"]:
        return (self._mentions[start:end] for start, end in pairwise(self._ends))

    def _names_in(self, line: str) -> tuple[str, ...] | None:
        parsed = self._parser.parse(line)
        if parsed.heading or not line.strip():
            return None
        for name in parsed.names:
            self._numbers.setdefault(name, len(self._numbers))
            self.examples[name] = pick_examples([*self.examples[name], line.strip()])
        return parsed.names


def pick_examples(lines: Iterable[str]) -> list[str]:
    """A few lines, as if drawn by lot, but the same whatever order they come in."""
    return sorted(set(lines), key=lambda line: (zlib.crc32(line.encode(errors="replace")), line))[:EXAMPLES]
