"""Canonical names, and the bits that the commonest of them have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.overrides import Overrides
from ingredient_normalization.lines import LONGEST_LINE, LineParser
from ingredient_normalization.matching.matcher import Evidence, Matcher
from ingredient_normalization.parsed_line import ParsedLine
from ingredient_normalization.words.lexicon import Lexicon

CACHE_SIZE = 100_000  # Lines, and names; about 50 MB in all.


def curated_names(decisions: Iterable[Decision]) -> set[str]:
    return {name for decision in decisions for name in (decision.name, decision.other) if name}


class Vocabulary:
    def __init__(self, matcher: Matcher, decisions: Sequence[Decision] = (), bits: Sequence[str] = ()) -> None:
        self.matcher, self.decisions = matcher, decisions
        self._parser = LineParser(matcher.lexicon, curated_names(decisions))
        self.overrides = Overrides(decisions, matcher)
        self.positions: Mapping[str, int] = {name: position for position, name in enumerate(bits)}
        self.size = len(bits)
        self._entries = {*bits, *matcher.evidence.entries, *curated_names(decisions)}
        self.resolve = lru_cache(maxsize=CACHE_SIZE)(self.overrides.resolve)  # For a cleaned name, which is not parsed
        self._read = lru_cache(maxsize=CACHE_SIZE)(self._read_uncached)

    def read(self, line: str) -> ParsedLine:
        """A line's canonical names, with their attributes."""
        return self._read(line[:LONGEST_LINE])

    def normalize(self, line: str) -> list[str]:
        return list(self.read(line).names)

    def names(self, lines: Iterable[str]) -> list[str]:
        """A recipe's distinct names, in order of appearance."""
        return list(dict.fromkeys(name for line in lines for name in self.read(line).names))

    def vector(self, names: Iterable[str]) -> bytes:
        """The names' bits, in the order of `numpy.packbits`. Names without a bit are left out."""
        packed = bytearray((self.size + 7) // 8)
        for name in names:
            if (position := self.positions.get(name)) is not None:
                packed[position // 8] |= 0x80 >> position % 8
        return bytes(packed)

    def with_decisions(self, decisions: Sequence[Decision]) -> "Vocabulary":
        """This vocabulary under other decisions, without a build. Raises LineError if they cannot hold."""
        return Vocabulary(self.matcher, decisions, list(self.positions))

    def as_json(self) -> dict[str, Any]:
        """All that it reads lines by, word lists included, so that no later edit changes what it says."""
        lexicon = self.matcher.lexicon
        return {
            "bits": list(self.positions),
            "decisions": [{"action": d.action, "name": d.name, "other": d.other} for d in self.decisions],
            "evidence": asdict(self.matcher.evidence),
            "word_lists": {"bundled": dict(lexicon.bundled), "own": dict(lexicon.own)},
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Vocabulary":
        matcher = Matcher(Lexicon(**content["word_lists"]), Evidence(**content["evidence"]))
        return cls(matcher, [Decision(**decision) for decision in content["decisions"]], content["bits"])

    def _read_uncached(self, line: str) -> ParsedLine:
        parsed = ParsedLine((line,)) if line in self._entries else self._parser.parse(line)
        entries = (self.resolve(name).name for name in parsed.names)
        return parsed._replace(names=tuple(dict.fromkeys(filter(None, entries))))
