"""The curator's decisions, laid over the matcher, which they outrank."""

from collections.abc import Sequence

from ingredient_normalization.curation.decisions import FILE_NAME, Decision, conflict, cycle, effective_decisions
from ingredient_normalization.matching.matcher import Matcher, NameMatch
from ingredient_normalization.words.spelling import spelling_key

BY_CURATOR = "curator"
IGNORED = NameMatch("", BY_CURATOR)


class Overrides:
    """Raises LineError for the cycles and conflicts that show only once synonyms are known.

    A decision about an entry takes its aliases along; one about an alias moves that alias alone.
    """

    def __init__(self, decisions: Sequence[Decision], matcher: Matcher) -> None:
        self._matcher = matcher
        self._effective = effective_decisions(decisions)
        self._own_entries: dict[str, str] = {}
        self._own_spellings: dict[str, str] = {}
        self._old_names: dict[str, str] = {}
        self._apart = [decision for decision in decisions if decision.action == "keep"]
        for decision in decisions:
            if decision.action == "split":
                self._set_apart(decision.name)
            elif decision.action == "rename":
                self._rename(decision)
        for decision in self._apart:
            self._keep_apart(decision)
        for decision in decisions:
            self.resolve(decision.name)

    def resolve(self, name: str) -> NameMatch:
        """The name's entry. An ignored name gives one with an empty name."""
        steps: list[Decision] = []
        while True:
            match = self._automatic(name)
            step = self._effective.get(spelling_key(name)) or self._effective.get(spelling_key(match.name))
            if step is None:
                return NameMatch(match.name, BY_CURATOR) if steps else match
            if step.action == "ignore":
                return IGNORED
            if steps and step is steps[-1]:  # An entry was merged into its own alias, which so becomes its name.
                return NameMatch(name, BY_CURATOR)
            if step in steps:
                raise cycle(FILE_NAME, steps[steps.index(step) :])
            steps.append(step)
            name = step.other

    def first_name(self, entry: str) -> str:
        """What an entry was called before any rename. Its id is kept under this name."""
        return self._old_names.get(entry, entry)

    def kept_apart(self) -> set[frozenset[str]]:
        """The pairs of entries that are not to be proposed again."""
        return {frozenset((self.resolve(kept.name).name, self.resolve(kept.other).name)) for kept in self._apart}

    def _automatic(self, name: str) -> NameMatch:
        own = self._own_entries.get(name) or self._own_spellings.get(spelling_key(name))
        return NameMatch(own, "" if own == name else "spelling") if own else self._matcher.match(name)

    def _set_apart(self, name: str) -> None:
        """Its plural and other spacings come along, unless the entry that it leaves is one of those."""
        self._own_entries[name] = name
        if spelling_key(self._matcher.match(name).name) != spelling_key(name):
            self._own_spellings[spelling_key(name)] = name

    def _rename(self, decision: Decision) -> None:
        entry = self._automatic(decision.name).name
        self._effective.setdefault(spelling_key(entry), decision)
        self._old_names[decision.other] = self.first_name(entry)
        self._set_apart(decision.other)

    def _keep_apart(self, kept: Decision) -> None:
        """If the two are one entry, the name that is further from the entry's own leaves it."""
        if self._are_one(kept):
            self._set_apart(max((kept.name, kept.other), key=self._distance_from_entry))
        if self._are_one(kept):
            steps = (self._effective.get(spelling_key(self._automatic(name).name)) for name in (kept.name, kept.other))
            if step := next(filter(None, steps), None):
                raise conflict(FILE_NAME, kept, step)

    def _distance_from_entry(self, name: str) -> tuple[bool, bool]:
        entry = self._automatic(name).name
        return spelling_key(entry) != spelling_key(name), entry != name

    def _are_one(self, kept: Decision) -> bool:
        return self.resolve(kept.name).name == self.resolve(kept.other).name != ""
