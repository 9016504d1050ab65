"""The vocabulary as a curator sees it: the last build, with all decisions laid over it at once."""

from dataclasses import replace
from functools import cached_property, lru_cache

from ingredient_normalization.counting import pick_examples
from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.review import Alias, Proposal, VocabularyEntry
from ingredient_normalization.numbering import coverage, listed_names, numbered
from ingredient_normalization.vocabulary import curated_names
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.versions import Version, version_to_curate
from pipelines.vocabulary.stage import entry_ids
from pipelines.vocabulary.word_files import explaining_mistakes, read_decisions


class CurationView:
    """Nothing is parsed again. A decision that changes how lines are read shows its counts after the next build."""

    def __init__(self, workspace: Workspace, version: Version, decisions: tuple[Decision, ...]) -> None:
        self._workspace, self.version, self.decisions = workspace, version, decisions
        with explaining_mistakes(workspace):
            self.vocabulary = version.vocabulary.with_decisions(decisions)
        self.overrides = self.vocabulary.overrides

    def entry_of(self, name: str) -> str:
        """Empty if the name is ignored."""
        return self.vocabulary.resolve(name).name

    @cached_property
    def by_subject(self) -> dict[tuple[str, ...], Decision]:
        return {decision.subject: decision for decision in self.decisions}

    @cached_property
    def curated(self) -> set[str]:
        """The names that decisions use."""
        return curated_names(self.decisions)

    @cached_property
    def is_built(self) -> bool:
        """Whether the last build had just these decisions."""
        return [d.statement for d in self.decisions] == [d.statement for d in self.version.vocabulary.decisions]

    @cached_property
    def proposals(self) -> list[Proposal]:
        """The last build's proposals, answered ones too, under the names that their foods have now."""
        found = []
        for proposal in self.version.review.queue:
            into = self.entry_of(proposal.into)
            doubts = [doubt for doubt in proposal.doubts if into and self._can_be_asked(doubt.name, proposal.into)]
            if doubts:
                found.append(replace(proposal, into=into, doubts=doubts))
        return found

    @cached_property
    def queue(self) -> list[Proposal]:
        """The proposals that are still open, those of most worth first."""
        left = (
            replace(proposal, doubts=[d for d in proposal.doubts if not self.settling(d.name, proposal.into)])
            for proposal in self.proposals
        )
        return sorted((proposal for proposal in left if proposal.doubts), key=lambda proposal: -proposal.worth)

    def settling(self, name: str, into: str) -> Decision | None:
        """The decision that answers whether the entry `name` is `into`, or a kind of it."""
        overrides, target = self.overrides, self.entry_of(into)
        if self.entry_of(name) != name:
            return overrides.step_of(name) or overrides.step_of(overrides.automatic(name).name)
        if target == name:
            return next((d for d in self.decisions if d.action == "merge" and self.entry_of(d.name) == name), None)
        return overrides.fact_of(name, "parent") or self._kept_apart.get(frozenset((name, target)))

    @cached_property
    def coverage(self) -> float:
        """The share of lines whose names all have a bit or are ignored."""
        if self.is_built or not self.version.line_counts:
            return self.version.artifact.summary["coverage"]
        bits = (entry.name for entry in self.entries.values() if entry.position is not None)
        return coverage(self.version.line_counts, self.entry_of, bits)

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The names that recipes write, by their entry."""
        return self.version.members if self.is_built else self.version.grouped_by(self.entry_of)

    @cached_property
    def entries(self) -> dict[str, VocabularyEntry]:
        """All entries by name, commonest first, in the order and with the ids that a build gives them."""
        if self.is_built:
            return self.version.entries
        listed = listed_names(self.vocabulary.matcher.lexicon, self.decisions)
        entries = [self._entry(name, written, name in listed) for name, written in self.members.items()]
        return {entry.name: entry for entry in self._numbered(entries)}

    @cached_property
    def _kept_apart(self) -> dict[frozenset[str], Decision]:
        return self.overrides.kept_apart()

    def _can_be_asked(self, name: str, into: str) -> bool:
        """Not about an entry that has gone with the decision which made it."""
        return self.entry_of(name) == name != self.entry_of(into) or bool(self.settling(name, into))

    def _entry(self, name: str, written: list[str], listed: bool) -> VocabularyEntry:
        if written == self.version.members.get(name):
            return replace(self.version.entries[name], listed=listed)
        mentions, others = self.version.mentions, [alias for alias in written if alias != name]
        aliases = [Alias(alias, len(mentions.recipes([alias])), self.vocabulary.resolve(alias).how) for alias in others]
        aliases.sort(key=lambda alias: (-alias.recipes, alias.name))
        examples = pick_examples(mentions.examples(written))
        return VocabularyEntry(name, len(mentions.recipes(written)), aliases, examples, listed)

    def _numbered(self, entries: list[VocabularyEntry]) -> list[VocabularyEntry]:
        """An entry that now earns its first bit takes its id from the ledger at once, and builds find it there."""
        size = self.version.artifact.settings["max_size"]
        with entry_ids(self._workspace) as ids:
            entries, new_ids = numbered(entries, size, ids, self.overrides)
            ids.update(new_ids)
        return entries


_view = lru_cache(maxsize=1)(CurationView)


def open_view(workspace: Workspace, version: Version | None = None) -> CurationView:
    """The file is read each time, so a server sees at once what an editor or another curator wrote."""
    return _view(workspace, version or version_to_curate(workspace), tuple(read_decisions(workspace)))
