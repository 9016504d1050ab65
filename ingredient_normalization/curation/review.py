"""What a version of the vocabulary keeps for its curator: its entries, and the merges that it did not dare."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Alias:
    """A name as recipes write it. `how` says why it leads to its entry, such as "synonym", "typo" or "curator"."""

    name: str
    recipes: int
    how: str


@dataclass(frozen=True)
class VocabularyEntry:
    """A canonical name. One too rare for a bit has no `position`, and no `id` unless it had a bit before.

    `listed` says that the word lists or a decision know it.
    """

    name: str
    recipes: int
    aliases: list[Alias]
    examples: list[str]
    listed: bool
    id: int | None = None
    position: int | None = None


@dataclass(frozen=True)
class Doubt:
    """An entry that may be another entry's alias."""

    name: str
    recipes: int
    reason: str
    examples: list[str]


@dataclass(frozen=True)
class Proposal:
    """Doubtful merges into one entry. Accepting one is `merge NAME into INTO`; rejecting it, `keep ... apart from`."""

    into: str
    into_recipes: int
    into_examples: list[str]
    doubts: list[Doubt]

    @property
    def recipes(self) -> int:
        """The recipes that accepting it would change, once for each of the names that they have."""
        return sum(doubt.recipes for doubt in self.doubts)


@dataclass(frozen=True)
class Review:
    """All entries, commonest first, and the queue of proposals, those that change the most recipes first."""

    entries: list[VocabularyEntry]
    queue: list[Proposal]

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Review":
        """The reverse of `dataclasses.asdict`."""
        entries = [VocabularyEntry(**{**e, "aliases": [Alias(**a) for a in e["aliases"]]}) for e in content["entries"]]
        queue = [Proposal(**{**p, "doubts": [Doubt(**d) for d in p["doubts"]]}) for p in content["queue"]]
        return cls(entries, queue)
