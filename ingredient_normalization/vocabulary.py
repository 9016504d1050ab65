"""Canonical names, and the bits that the commonest of them have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, lru_cache
from typing import Any

from ingredient_normalization.asides import asides_of
from ingredient_normalization.curation.decisions import FILE_NAME, Decision
from ingredient_normalization.curation.overrides import Overrides
from ingredient_normalization.curation.wordings import CuratedParser
from ingredient_normalization.errors import LineError
from ingredient_normalization.facts.recipes import RecipeFacts, recipe_facts
from ingredient_normalization.facts.taxonomy import Curated, Taxonomy
from ingredient_normalization.facts.tree import Tree, shipped_tree
from ingredient_normalization.facts.values import UNKNOWN, Facts
from ingredient_normalization.lines import CACHE_SIZE, LONGEST_LINE
from ingredient_normalization.matching.matcher import Evidence, Matcher, NameMatch
from ingredient_normalization.parsed_line import ParsedLine
from ingredient_normalization.words.lexicon import lexicon_of


def curated_names(decisions: Iterable[Decision]) -> set[str]:
    return {name for decision in decisions for name in decision.names}


class Vocabulary:
    """With `joined`, a Chinese name leads to its English entry."""

    def __init__(
        self,
        matcher: Matcher,
        decisions: Sequence[Decision] = (),
        bits: Sequence[str] = (),
        joined: bool = False,
        tree: Tree | None = None,
    ) -> None:
        self.matcher, self.decisions, self.joined = matcher, decisions, joined
        self._tree = tree or shipped_tree(matcher.lexicon)
        self._parser = CuratedParser(matcher.lexicon, curated_names(decisions))
        self.overrides = Overrides(decisions, matcher)
        self.positions: Mapping[str, int] = {name: position for position, name in enumerate(bits)}
        self.size = len(bits)
        self._entries = {*bits, *matcher.evidence.entries, *curated_names(decisions)}
        self.resolve = lru_cache(maxsize=CACHE_SIZE)(self._resolve_uncached)  # For a cleaned name, which is not parsed
        self._read = lru_cache(maxsize=CACHE_SIZE)(self._read_uncached)
        self._beyond_names = lru_cache(maxsize=CACHE_SIZE)(self._beyond_names_uncached)
        self._refuse_cycles()

    def read(self, line: str) -> ParsedLine:
        """A line's amount and attributes, with its names and alternatives in their canonical forms."""
        return self._read(line[:LONGEST_LINE])

    def normalize(self, line: str) -> list[str]:
        return list(self.read(line).names)

    def names(self, lines: Iterable[str]) -> list[str]:
        """A recipe's distinct names, in order of appearance."""
        return list(dict.fromkeys(name for line in lines for name in self.read(line).names))

    def foods(self, lines: Iterable[str]) -> list[str]:
        """A recipe's names, and the alternatives that its lines offer."""
        readings = map(self.read, lines)
        return list(dict.fromkeys(name for parsed in readings for name in parsed.names + parsed.alternatives))

    def recipe_facts(self, lines: Sequence[str]) -> RecipeFacts:
        """A line in which no food was found may hold anything, so it counts as an unknown ingredient.

        So does one whose aside names a food that would add an allergen or meat, as that may or may not be in the dish.
        """
        foods = {name: self.facts.of(name) for name in self.foods(lines)}
        held = recipe_facts(foods)

        def is_doubted(line: str) -> bool:
            named = self._beyond_names(line)
            return named is None or any(
                (each.meat and held.vegetarian is not False) or not {*held.allergens} >= {*(each.allergens or ())}
                for each in named
            )

        doubted = list(filter(is_doubted, (line[:LONGEST_LINE] for line in lines)))
        return recipe_facts(foods | dict.fromkeys(map(str.strip, doubted), UNKNOWN)) if doubted else held

    @cached_property
    def facts(self) -> Taxonomy:
        names = curated_names(self.decisions)
        names |= {self.matcher.match(name).name for name in names}  # A decision may name an entry by an alias.
        entries = {name: self.overrides.resolve(name).name or name for name in sorted(names)}
        first_names = {entry: self.overrides.first_name(entry) for entry in entries.values()}
        return Taxonomy(self._tree, Curated(self.overrides.stated_facts(), entries, first_names))

    def vector(self, names: Iterable[str]) -> bytes:
        """The names' bits, in the order of `numpy.packbits`. Names without a bit are left out."""
        packed = bytearray((self.size + 7) // 8)
        for name in names:
            if (position := self.positions.get(name)) is not None:
                packed[position // 8] |= 0x80 >> position % 8
        return bytes(packed)

    def with_decisions(self, decisions: Sequence[Decision]) -> "Vocabulary":
        """This vocabulary under other decisions, without a build. Raises LineError if they cannot hold."""
        return Vocabulary(self.matcher, decisions, list(self.positions), self.joined, self._tree)

    def with_bits(self, bits: Sequence[str]) -> "Vocabulary":
        return Vocabulary(self.matcher, self.decisions, bits, self.joined, self._tree)

    def as_json(self) -> dict[str, Any]:
        """All that it reads lines by, word lists included, so that no later edit changes what it says."""
        lexicon = self.matcher.lexicon
        return {
            "bits": list(self.positions),
            "decisions": [{"action": d.action, "name": d.name, "other": d.other} for d in self.decisions],
            "evidence": asdict(self.matcher.evidence),
            "word_lists": {"bundled": dict(lexicon.bundled), "own": dict(lexicon.own)},
            "facts": dict(self._tree.texts),
            "joined": self.joined,
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Vocabulary":
        matcher = Matcher(lexicon_of(**content["word_lists"]), Evidence(**content["evidence"]))
        decisions = [Decision(**decision) for decision in content["decisions"]]
        tree = Tree(content["facts"], matcher.lexicon) if "facts" in content else None  # Early versions have none.
        return cls(matcher, decisions, content["bits"], content.get("joined", False), tree)

    def _refuse_cycles(self) -> None:
        """A curator's link may close a cycle with shipped ones, as from cheese to cheddar."""
        for link in reversed(self.decisions):
            if link.fact and link.other_is_name and self.overrides.is_in_force(link):
                entry, above = (self.overrides.resolve(name).name for name in link.names)
                if way := self.facts.way_up(above, entry):
                    problem = f"`{link.statement}` makes a cycle: {' → '.join([entry, *way])}. Change one link first."
                    raise LineError(FILE_NAME, link.line, problem)

    def _resolve_uncached(self, name: str) -> NameMatch:
        """Entries whose facts differ are not joined, so that joining changes no recipe's allergens."""
        match = self.overrides.resolve(name)
        if self.joined and (own := self.facts.of(match.name)).english:
            english = self.overrides.resolve(own.english).name
            theirs = self.facts.of(english)
            if english and (own.allergens, own.meat) == (theirs.allergens, theirs.meat):
                return NameMatch(english, "translation")
        return match

    def _beyond_names_uncached(self, line: str) -> tuple[Facts, ...] | None:
        """The facts of the foods in a line's asides. None if no food of the line was read."""
        if self._is_unread(line):
            return None
        return tuple(self.facts.of(name) for aside in asides_of(line) for name in self.read(aside).names)

    def _is_unread(self, line: str) -> bool:
        """Not so a heading, nor a line whose name is ignored."""
        parsed = self.read(line)
        return not (parsed.names or parsed.heading or self._parser.parse(line).names) and any(map(str.isalpha, line))

    def _read_uncached(self, line: str) -> ParsedLine:
        parsed = ParsedLine((line,)) if line in self._entries else self._parser.parse(line)
        names = self._entries_of(parsed.names)
        others = self._entries_of(parsed.alternatives, names) if parsed.alternatives else ()
        return ParsedLine(names, parsed.attributes, parsed.heading, parsed.amount, others)

    def _entries_of(self, written: Iterable[str], but: Sequence[str] = ()) -> tuple[str, ...]:
        return tuple({entry: None for name in written if (entry := self.resolve(name).name) and entry not in but})
