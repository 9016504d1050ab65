"""The vocabulary as a curator sees it: the last build, with all decisions laid over it at once."""

from dataclasses import replace
from functools import cached_property, lru_cache

from ingredient_normalization.counting import pick_examples
from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.review import Alias, Doubt, Proposal, VocabularyEntry
from ingredient_normalization.numbering import listed_names, numbered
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
    def queue(self) -> list[Proposal]:
        """The last build's proposals that are still open, those that change the most recipes first."""
        refused = self.overrides.kept_apart()
        proposals = []
        for proposal in self.version.review.queue:
            into = self.entry_of(proposal.into)
            doubts = [doubt for doubt in proposal.doubts if into and self._is_open(doubt, into, refused)]
            if doubts:
                proposals.append(replace(proposal, into=into, doubts=doubts))
        return sorted(proposals, key=lambda proposal: -proposal.recipes)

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

    def _is_open(self, doubt: Doubt, into: str, refused: set[frozenset[str]]) -> bool:
        return self.entry_of(doubt.name) == doubt.name != into and frozenset((doubt.name, into)) not in refused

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
