"""What changed between two versions of the vocabulary, and how many recipes each change touches."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pipelines.errors import DishlensError, UsageError
from pipelines.store.kinds import DatasetVersion, VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.versions import Version, load_version
from pipelines.vocabulary.curation.view import open_view
from pipelines.vocabulary.stage import PREVIOUS_ROLE, build_vocabulary

TEMPLATES = {
    "added": 'added "{name}"',
    "removed": 'removed "{name}"',
    "renamed": 'renamed "{name}" to "{other}"',
    "merged": 'merged "{name}" into "{other}"',
    "split": 'split "{name}" from "{other}"',
    "moved": 'moved the alias "{name}" to "{other}"',
    "ignored": 'ignored "{name}"',
    "restored": 'no longer ignored "{name}"',
    "alias_added": 'added the alias "{name}" to "{other}"',
    "alias_removed": 'removed the alias "{name}" from "{other}"',
    "bit_gained": 'gave "{name}" a bit',
    "bit_lost": 'took the bit of "{name}"',
}

log = logging.getLogger(__name__)

# A change's kind, its name and its other name.
ChangeKey = tuple[str, str, str]


@dataclass(frozen=True)
class VocabularyChange:
    kind: str
    name: str
    other: str
    recipes: int

    def __str__(self) -> str:
        return TEMPLATES[self.kind].format(name=self.name, other=self.other)


@dataclass(frozen=True)
class Diff:
    """`recipes` counts each of the new version's recipes once, however many changes touch it."""

    old: str
    new: str
    recipes: int
    changes: list[VocabularyChange]


def diff_versions(workspace: Workspace, old_key: str | None = None, new_key: str | None = None) -> Diff:
    """By default, the current version against the one that it followed. The largest changes come first."""
    new = load_version(_named(workspace, new_key) if new_key else _with_latest_decisions(workspace))
    old = load_version(_named(workspace, old_key) if old_key else _previous(workspace))
    same_recipes = old.artifact.inputs["raw"] == new.artifact.inputs["raw"]
    changes, touched = [], set()
    for key, names in _Comparison(old, new).changes().items():
        version = new if names[0] in new.owners else old
        recipes = version.mentions.recipes(names)
        changes.append(VocabularyChange(*key, len(recipes)))
        if version is new or same_recipes:
            touched |= recipes
    changes.sort(key=lambda change: (-change.recipes, change.kind, change.name))
    return Diff(old.artifact.key, new.artifact.key, len(touched), changes)


class _Comparison:
    """Follows each name that recipes write from its old entry to its new one."""

    def __init__(self, old: Version, new: Version) -> None:
        self._old, self._new = old, new
        shared = [(old.owners[name], owner) for name, owner in new.owners.items() if name in old.owners]
        self._sources, self._targets = {before for before, _ in shared}, {after for _, after in shared}
        self._renamed = {before: after for before, after in sorted(shared) if self._is_rename(before, after)}

    def changes(self) -> dict[ChangeKey, list[str]]:
        """Each change, with the written names that it concerns."""
        found = defaultdict(list)
        for name in sorted({*self._old.owners, *self._new.owners}):
            for key in self._about(name):
                found[key].append(name)
        return found

    def _is_rename(self, before: str, after: str) -> bool:
        old, new = self._old.entries, self._new.entries
        if not before or not after or before in new or after in old:
            return False
        first_names = self._old.vocabulary.overrides.first_name, self._new.vocabulary.overrides.first_name
        return first_names[0](before) == first_names[1](after)

    def _about(self, name: str) -> Iterator[ChangeKey]:
        before, after = self._old.owners.get(name), self._new.owners.get(name)
        if before is None or after is None:
            yield from self._added_or_removed(name, before, after)
        elif after in (before, self._renamed.get(before)):
            yield from self._stayed(before, after)
        else:
            yield self._moved(name, before, after)

    def _added_or_removed(self, name: str, before: str | None, after: str | None) -> Iterator[ChangeKey]:
        if after:
            existed = after in self._old.entries or after in self._targets
            yield ("alias_added", name, after) if existed else ("added", after, "")
        elif before:
            remains = before in self._new.entries or before in self._sources
            yield ("alias_removed", name, before) if remains else ("removed", before, "")

    def _stayed(self, before: str, after: str) -> Iterator[ChangeKey]:
        if before != after:
            yield "renamed", before, after
        if after:
            had_bit, has_bit = (e.position is not None for e in (self._old.entries[before], self._new.entries[after]))
            if had_bit != has_bit:
                yield "bit_gained" if has_bit else "bit_lost", after, ""

    def _moved(self, name: str, before: str, after: str) -> ChangeKey:
        is_gone = before not in self._new.entries and before not in self._renamed
        is_new = after not in self._old.entries and after not in self._renamed.values()
        if not after:
            return "ignored", before if is_gone else name, ""
        if not before:
            return "restored", after if is_new else name, ""
        if is_gone:
            return "merged", before, after
        return ("split", after, before) if is_new else ("moved", name, after)


def _with_latest_decisions(workspace: Workspace) -> VocabularyVersion:
    current = VocabularyVersion.require(workspace)
    if open_view(workspace, load_version(current)).is_built:
        return current
    log.info("The latest decisions are in no version yet, so the vocabulary is built first.")
    return build_vocabulary(workspace)


def _previous(workspace: Workspace) -> VocabularyVersion:
    previous = VocabularyVersion.current(workspace, PREVIOUS_ROLE)
    if previous is None:
        raise DishlensError("There is no earlier version to compare with. After a change, run `dishlens vocab build`.")
    return previous


def _named(workspace: Workspace, key: str) -> VocabularyVersion:
    """The vocabulary whose key starts so, or that of the dataset whose key does."""
    versions = VocabularyVersion.history(workspace)
    keys = {version.key for version in versions if version.key.startswith(key)}
    keys |= {data.inputs["vocabulary"] for data in DatasetVersion.history(workspace) if data.key.startswith(key)}
    if len(keys) != 1:
        latest = ", ".join(f"{version.key} ({version.created[:16]})" for version in versions[-5:])
        problem = "Several versions start" if keys else "No version starts"
        raise UsageError(f"{problem} with `{key}`. The latest are: {latest or 'none'}.")
    return VocabularyVersion.get(workspace, keys.pop())
