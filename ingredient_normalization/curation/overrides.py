"""The curator's decisions, laid over the matcher, which they outrank."""

from collections.abc import Sequence

from ingredient_normalization.curation.decisions import FILE_NAME, Decision, conflict, cycle
from ingredient_normalization.curation.fact_values import StatedFacts, stated
from ingredient_normalization.matching.matcher import Matcher, NameMatch
from ingredient_normalization.words.spelling import spelling_key

BY_CURATOR = "curator"
IGNORED = NameMatch("", BY_CURATOR)


class Overrides:
    """Raises LineError for the cycles and conflicts that show only once synonyms are known.

    Decisions apply in order. One about an entry takes its aliases along; one about an alias moves that alias alone.
    """

    def __init__(self, decisions: Sequence[Decision], matcher: Matcher) -> None:
        self._matcher = matcher
        self._steps: dict[str, Decision] = {}  # The merge, rename or ignore that holds, by `_key`
        self._own_entries: set[str] = set()
        self._own_spellings: dict[str, str] = {}
        self._lone: set[str] = set()  # Set apart from an entry that is spelt alike, as "leeks" from "leek"
        self._old_names: dict[str, str] = {}
        self.named_by_merge: set[str] = set()  # The entries that were merged into an alias, by their new names
        self._apart = [decision for decision in decisions if decision.action == "keep"]
        for decision in decisions:
            self._apply(decision)
        # A file may join names that it keeps apart further up. One of them then leaves its entry.
        self.overruled = [kept for kept in self._apart if self._are_one(kept)]
        for kept in self.overruled:
            self._keep_apart(kept)
        for step in self._steps.values():
            self.resolve(step.name)
        self._facts = self._facts_in_force(decisions)
        self._refuse_cycles_of_parents()

    def resolve(self, name: str) -> NameMatch:
        """The name's entry. An ignored name gives one with an empty name."""
        steps: list[Decision] = []
        while True:
            match = self.automatic(name)
            step = self._steps.get(self._key(name)) or self._steps.get(self._key(match.name))
            if step is None:
                return NameMatch(match.name, BY_CURATOR) if steps else match
            if step.action == "ignore":
                return IGNORED
            if steps and step is steps[-1]:  # A name was merged into another spelling of itself.
                return NameMatch(name, BY_CURATOR)
            if step in steps:
                raise cycle(FILE_NAME, steps[steps.index(step) :])
            steps.append(step)
            name = step.other

    def automatic(self, name: str) -> NameMatch:
        """The name's entry before any merge, rename or ignore."""
        own = name if name in self._own_entries else self._own_spellings.get(spelling_key(name))
        return NameMatch(own, "" if own == name else "spelling") if own else self._matcher.match(name)

    def first_name(self, entry: str) -> str:
        """What an entry was called before any rename. Its id is kept under this name."""
        return self._old_names.get(entry, entry)

    def meaning(self, name: str) -> tuple[str, bool]:
        """What a decision means by a name: which entry, and whether all of it or only this alias."""
        entry = self.automatic(name).name
        return self.first_name(entry), self._key(entry) == self._key(name)

    def step_of(self, name: str) -> Decision | None:
        """The merge, rename or ignore of this very name."""
        return self._steps.get(self._key(name))

    def kept_apart(self) -> dict[frozenset[str], Decision]:
        """The pairs of entries that are not to be proposed again."""
        return {frozenset((self.resolve(kept.name).name, self.resolve(kept.other).name)): kept for kept in self._apart}

    def stated_facts(self) -> dict[str, StatedFacts]:
        """By entry, under the names that entries have now. Facts follow a rename, and stay behind in a merge."""
        found: dict[str, StatedFacts] = {}
        for (entry, _), decision in self._facts.items():
            assert decision.fact
            value = self.resolve(decision.other).name if decision.other_is_name else decision.other
            found.setdefault(entry, {}).update(stated(decision.fact, value))
        return found

    def fact_of(self, entry: str, fact: str) -> Decision | None:
        return self._facts.get((entry, fact))

    def is_in_force(self, decision: Decision) -> bool:
        """A later split lifts a merge, a later merge a split, and a fact's later value the earlier one."""
        if decision.fact:
            return self.fact_of(self.resolve(decision.name).name, decision.fact) == decision
        step = self.step_of(decision.name)
        if decision.action == "split":
            return step is None or step.action != "merge"
        return decision.action == "keep" or step == decision

    def _key(self, name: str) -> str:
        return f"={name}" if name in self._lone else spelling_key(name)

    def _apply(self, decision: Decision) -> None:
        if decision.action == "split":
            self._split(decision.name)
        elif decision.action == "keep":
            self._keep_apart(decision)
        elif not decision.fact:
            is_new_name = decision.action == "merge" and self.is_into_own_alias(decision)
            earlier = self._steps.setdefault(self._key(decision.name), decision)
            if (earlier.action, earlier.other) != (decision.action, decision.other):
                raise conflict(FILE_NAME, earlier, decision)
            if earlier is decision and (is_new_name or decision.action == "rename"):
                self._rename(decision)

    def is_into_own_alias(self, merge: Decision) -> bool:
        """Such a merge only gives the entry another name."""
        entry = self.automatic(merge.name).name
        is_alias = self.automatic(merge.other).name == entry != merge.other and not self.step_of(merge.other)
        return is_alias and self._key(entry) == self._key(merge.name)

    def _split(self, name: str) -> None:
        """An entry that was merged away comes back as it was, however its name is spelt."""
        if (step := self.step_of(name)) and step.action == "merge":
            del self._steps[self._key(name)]
            if step.other in self.named_by_merge:  # The entry's name comes back, and the alias is one again.
                self._forget(step.other)
            if self.meaning(name)[1]:
                return
        self._set_apart(name)

    def _set_apart(self, name: str) -> None:
        """Its plural and other spacings come along, unless the entry that it leaves is one of those."""
        entry = self.automatic(name).name
        self._own_entries.add(name)
        if spelling_key(entry) != spelling_key(name):
            self._own_spellings[spelling_key(name)] = name
        elif entry != name:
            self._lone.add(name)

    def _forget(self, name: str) -> None:
        for names in (self.named_by_merge, self._own_entries, self._lone):
            names.discard(name)
        self._own_spellings.pop(spelling_key(name), None)
        del self._old_names[name]

    def _rename(self, decision: Decision) -> None:
        entry = self.automatic(decision.name).name
        self._steps.setdefault(self._key(entry), decision)
        self._old_names[decision.other] = self.first_name(entry)
        self._set_apart(decision.other)
        if decision.action == "merge":
            self.named_by_merge.add(decision.other)

    def _keep_apart(self, kept: Decision) -> None:
        """If the two are one entry, the name that is further from the entry's own leaves it."""
        if self._are_one(kept):
            self._set_apart(max((kept.name, kept.other), key=self._distance_from_entry))
        if self._are_one(kept):
            steps = (self.step_of(self.automatic(name).name) for name in (kept.name, kept.other))
            if step := next(filter(None, steps), None):
                raise conflict(FILE_NAME, kept, step)

    def _distance_from_entry(self, name: str) -> tuple[bool, bool]:
        entry = self.automatic(name).name
        return spelling_key(entry) != spelling_key(name), entry != name

    def _are_one(self, kept: Decision) -> bool:
        return self.resolve(kept.name).name == self.resolve(kept.other).name != ""

    def _facts_in_force(self, decisions: Sequence[Decision]) -> dict[tuple[str, str], Decision]:
        found: dict[tuple[str, str], Decision] = {}
        for decision in decisions:
            if decision.fact and (entry := self.resolve(decision.name).name):
                is_merged_away = self.first_name(entry) != self.meaning(decision.name)[0]
                is_void = decision.other_is_name and self.resolve(decision.other).name in ("", entry)
                if not is_merged_away and not is_void:
                    found[entry, decision.fact] = decision
        return found

    def _refuse_cycles_of_parents(self) -> None:
        for entry, _ in self._facts:
            steps: list[Decision] = []
            while (step := self.fact_of(entry, "parent")) and step.other_is_name:
                if step in steps:
                    raise cycle(FILE_NAME, steps[steps.index(step) :])
                steps.append(step)
                entry = self.resolve(step.other).name
