"""A built version of the vocabulary, loaded part by part as it is needed."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

from ingredient_normalization.curation.review import Review, VocabularyEntry
from ingredient_normalization.matching.matcher import Evidence, Matcher
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.lexicon import bundled_lexicon
from ingredient_normalization.words.spelling import spelling_key
from pipelines.store import raw
from pipelines.store.files import read_json
from pipelines.store.kinds import VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.schema import MentionTable
from pipelines.vocabulary.stage import LINE_COUNTS_FILE, build_vocabulary, load_review, load_vocabulary

log = logging.getLogger(__name__)


class Version:
    def __init__(self, artifact: VocabularyVersion) -> None:
        self.artifact = artifact

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary(self.artifact.path)

    @cached_property
    def review(self) -> Review:
        return load_review(self.artifact.path)

    @cached_property
    def entries(self) -> dict[str, VocabularyEntry]:
        return {entry.name: entry for entry in self.review.entries}

    @cached_property
    def owners(self) -> dict[str, str]:
        """The entry of each name that recipes write. An ignored name has an empty one."""
        aliases = {alias.name: entry.name for entry in self.review.entries for alias in entry.aliases}
        return {name: aliases.get(name, name if name in self.entries else "") for name in self.mentions.names}

    @cached_property
    def line_counts(self) -> list[tuple[list[str], int]]:
        """How many lines hold just these names. Early versions, and those cut by a takedown, do not say."""
        path = self.artifact.path / LINE_COUNTS_FILE
        return [(names, count) for names, count in read_json(path)["lines"]] if path.exists() else []

    @cached_property
    def mentions(self) -> "Mentions":
        return Mentions(self.artifact)

    @cached_property
    def members(self) -> dict[str, list[str]]:
        return self.grouped_by(self.owners.__getitem__)

    @cached_property
    def spelling_keys(self) -> set[str]:
        return set(map(spelling_key, {*self.entries, *self.owners}))

    def grouped_by(self, entry_of: Callable[[str], str]) -> dict[str, list[str]]:
        """The names that recipes write, by their entry, and without the ignored ones."""
        members = defaultdict(list)
        for name in self.owners:
            members[entry_of(name)].append(name)
        return {entry: names for entry, names in members.items() if entry}


class Mentions:
    """Which recipes have each name as written. Counts cannot simply be added, as a recipe may have two aliases."""

    def __init__(self, artifact: VocabularyVersion) -> None:
        self._table = MentionTable(artifact).arrow("name", "recipes", "examples")
        self.names = {name: row for row, name in enumerate(self._table["name"].to_pylist())}

    def recipes(self, names: Iterable[str]) -> set[int]:
        return {place for name in names for place in self._table["recipes"][self.names[name]].as_py()}

    def examples(self, names: Iterable[str]) -> list[str]:
        return [line for name in names for line in self._table["examples"][self.names[name]].as_py()]


@lru_cache(maxsize=2)
def load_version(artifact: VocabularyVersion) -> Version:
    """Versions never change, so a server loads each of them once."""
    return Version(artifact)


def version_to_curate(workspace: Workspace) -> Version:
    """The current version, built now if there is none yet."""
    artifact = VocabularyVersion.current(workspace)
    if artifact is None:
        log.info("There is no vocabulary yet, so it is built first.")
        artifact = build_vocabulary(workspace)
    return load_version(artifact)


def up_to_date(workspace: Workspace, version: Version) -> Version:
    """`version`, or a new one if the raw recipes have changed since it was built."""
    with raw.snapshot(workspace) as snapshot:
        if snapshot.versions() == version.artifact.inputs["raw"] or not snapshot.count():
            return version
    log.info("The recipes have changed, so the vocabulary is built first.")
    return load_version(build_vocabulary(workspace))


def current_matcher(workspace: Workspace) -> Matcher:
    """For work on the decisions file, which needs no build."""
    artifact = VocabularyVersion.current(workspace)
    return load_version(artifact).vocabulary.matcher if artifact else Matcher(bundled_lexicon(), Evidence())
