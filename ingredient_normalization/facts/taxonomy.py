"""Each food's facts: those that the curator or the tree states, else those that it inherits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from ingredient_normalization.facts.compounds import Compound, Compounds
from ingredient_normalization.facts.tree import Stated, Tree
from ingredient_normalization.facts.values import UNKNOWN, Facts, mixed
from ingredient_normalization.words.cleaning import is_chinese

CACHE_SIZE = 50_000


@dataclass(frozen=True)
class Curated:
    """What decisions change: the facts of entries, the entries of names, and what renamed entries were called."""

    stated: Mapping[str, Stated] = field(default_factory=dict)
    entries: Mapping[str, str] = field(default_factory=dict)
    first_names: Mapping[str, str] = field(default_factory=dict)


class Taxonomy:
    def __init__(self, tree: Tree, curated: Curated | None = None) -> None:
        self.tree, self._curated = tree, curated or Curated()
        self._merged: dict[str, list[str]] = {}
        for name, entry in self._curated.entries.items():
            self._merged.setdefault(entry, []).append(name)
        self._own = lru_cache(maxsize=CACHE_SIZE)(self._own_uncached)
        self._of = lru_cache(maxsize=CACHE_SIZE)(self._of_uncached)
        self.of = lru_cache(maxsize=CACHE_SIZE)(self._of_name)  # The facts of a cleaned name

    def _of_name(self, name: str) -> Facts:
        return self._of(self.entry(name), ())

    def entry(self, name: str) -> str:
        listed = self.tree.lexicon.find(name) or name
        return self._curated.entries.get(name) or self._curated.entries.get(listed, listed)

    def lineage(self, name: str) -> list[str]:
        """The name's entry, and all that it is a kind of, in English too."""
        found = [self.entry(name)]
        for each in found:
            found += [above for above in self._above(each) if above not in found]
        return found

    def way_up(self, entry: str, goal: str) -> list[str]:
        """The parents and English names that lead from one entry to another, both included; empty if none do."""
        ways, seen = [[entry]], {entry}
        for way in ways:
            if way[-1] == goal:
                return way
            above = {*self._above(way[-1]), self.of(way[-1]).parent or entry} - seen
            seen |= above
            ways += ([*way, each] for each in sorted(above))
        return []

    def parts(self, name: str) -> list[str]:
        """The name, and the other foods that its words name: a walnut loaf is a bread, and holds walnut."""
        compound = self.compound(name)
        return [name, *(compound.others if compound else ())]

    def compound(self, name: str) -> Compound | None:
        """How the name was taken apart, if its facts come from its words."""
        return self._own(self.entry(name))[1]

    def is_listed(self, name: str) -> bool:
        return self.tree.get(name) is not None or self.entry(name) in self._curated.stated

    def _above(self, entry: str) -> Iterator[str]:
        stated, _ = self._own(entry)
        for name in filter(None, (stated.get("english"), stated.get("parent"))):
            yield self.entry(name)

    def _of_uncached(self, entry: str, below: tuple[str, ...]) -> Facts:
        (stated, compound), path = self._own(entry), (*below, entry)
        english, parent = (self._step(stated.get(link), path) for link in ("english", "parent"))
        translated, inherited = (self._of(name, path) if name else UNKNOWN for name in (english, parent))
        if compound:
            others = [self._of(name, path) for other in compound.others if (name := self._step(other, path))]
            inherited = mixed([inherited, *others, *[UNKNOWN] * (not compound.whole)])
        if former := self._step(stated.get("former_parent"), path):
            held = self._of(former, path)  # Almond flour may be made a kind of starch, and still holds nuts.
            inherited = mixed([inherited, Facts(allergens=held.allergens or (), meat=bool(held.meat))])
        holder = inherited if translated.allergens is None else translated
        return Facts(
            parent=parent or self._in_chinese(translated.parent),
            english=english or (self._translation(compound, path) if compound and is_chinese(entry) else None),
            allergens=stated.get("allergens", holder.allergens),
            meat=stated.get("meat", inherited.meat if translated.meat is None else translated.meat),
            partial=holder.partial and "allergens" not in stated,
        )

    def _step(self, name: str | None, path: tuple[str, ...]) -> str | None:
        """The entry of a parent. One that was merged into its own child still hands down its facts, under its name."""
        return next((each for each in (self.entry(name), name) if each not in path), None) if name else None

    def _own_uncached(self, entry: str) -> tuple[Stated, Compound | None]:
        """An entry that the tree lacks is what the names merged into it are, else what its words say."""
        curated = self._curated.stated.get(entry, {})
        names = [self._curated.first_names.get(entry, entry), entry, *self._merged.get(entry, ())]
        if shipped := next(filter(None, map(self.tree.get, names)), None):
            moved = {"former_parent": shipped.get("parent")} if "parent" in curated else {}
            return {**shipped, **moved, **curated}, None
        if "english" not in curated and (compound := next(filter(None, map(self._compounds.read, names)), None)):
            whole = compound.whole or bool(curated.get("parent"))  # The curator has vouched for the other words.
            return {"parent": compound.head, **curated}, compound._replace(whole=whole)
        return curated, None

    def _in_chinese(self, name: str | None) -> str | None:
        if name and (chinese := self.tree.chinese(self._curated.first_names.get(name, name))):
            return self.entry(chinese[0])
        return name

    def _translation(self, compound: Compound, path: tuple[str, ...]) -> str | None:
        """Word for word, modifiers first: 芒果干 is dried mango."""
        words = []
        for part in sorted(compound.parts, key=lambda part: part.role != "modifier"):
            if part.role != "filler":
                food = self._step(part.text, path) if part.is_food else None
                words.append(part.english or (food and self._of(food, path).english))
        return self.entry(" ".join(dict.fromkeys(filter(None, words)))) if all(words) else None

    @cached_property
    def _compounds(self) -> Compounds:
        return Compounds(self.tree, self.is_listed)
