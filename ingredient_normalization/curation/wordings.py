"""Read lines so that a wording which a curator has named, such as "steamed egg", stays whole."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from ingredient_normalization.lines import LineParser
from ingredient_normalization.parsed_line import ParsedLine
from ingredient_normalization.words.lexicon import Lexicon

_parser = lru_cache(maxsize=4)(LineParser)  # A server makes a vocabulary for each decision, and few change a wording.


class CuratedParser:
    """Every line that does not hold such a wording reads as it does without decisions.

    A parser cuts lines at the foods that it knows, so telling it of a name changes how it reads others too. Its
    reading counts only where the wording takes the place of what it was shortened to, and nothing else differs.
    """

    def __init__(self, lexicon: Lexicon, curated: Iterable[str]) -> None:
        self._lexicon, self._curated = lexicon, frozenset(curated)

    def parse(self, line: str) -> ParsedLine:
        plain = self._plain.parse(line)
        if not self._wordings:
            return plain
        keys = set(map(self._lexicon.key, plain.names))
        if self._affected.isdisjoint(keys or [""]):
            return plain
        kept = _parser(self._lexicon, frozenset(self._wordings)).parse(line)
        found = set(map(self._lexicon.key, kept.names))
        shortened = {short for key in found for short in self._shortened.get(key, [key])}
        return kept if shortened == keys and not found.isdisjoint(self._shortened) else plain

    @cached_property
    def _plain(self) -> LineParser:
        return _parser(self._lexicon)

    @cached_property
    def _wordings(self) -> dict[str, tuple[str, ...]]:
        """The curated names that do not read as themselves, and what they do read as."""
        return {name: names for name in self._curated if (names := self._plain.parse(name).names) != (name,)}

    @cached_property
    def _shortened(self) -> dict[str, set[str]]:
        key = self._lexicon.key
        return {key(name): set(map(key, names)) for name, names in self._wordings.items()}

    @cached_property
    def _affected(self) -> set[str]:
        return {key for keys in self._shortened.values() for key in keys or [""]}
