"""What a version of the vocabulary keeps for its curator: its entries, and questions about the doubtful ones."""

from dataclasses import dataclass
from typing import Any, Literal

from ingredient_normalization.words.cleaning import is_chinese

Answer = Literal["merge", "parent"]
Language = Literal["en", "zh"]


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
    """An entry that may be another's alias or kind. `chance` is that of an answer which changes something."""

    name: str
    recipes: int
    reason: str
    examples: list[str]
    chance: float = 0.5


@dataclass(frozen=True)
class Proposal:
    """A few doubts about one food, and the likeliest `answer`: they are the same food, or it is their parent."""

    into: str
    into_recipes: int
    into_examples: list[str]
    doubts: list[Doubt]
    answer: Answer = "merge"

    @property
    def recipes(self) -> int:
        """The recipes that accepting it would change, once for each of the names that they have."""
        return sum(doubt.recipes for doubt in self.doubts)

    @property
    def worth(self) -> float:
        """The recipes that asking it is expected to change."""
        return sum(doubt.chance * doubt.recipes for doubt in self.doubts)

    @property
    def language(self) -> Language:
        return "zh" if is_chinese(self.doubts[0].name) else "en"

    def as_json(self) -> dict[str, Any]:
        doubts = [vars(doubt) for doubt in self.doubts]
        return {"recipes": self.recipes, **vars(self), "doubts": doubts, "language": self.language}


@dataclass(frozen=True)
class Review:
    """All entries, commonest first, and the queue of proposals, those of most worth first."""

    entries: list[VocabularyEntry]
    queue: list[Proposal]

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Review":
        """The reverse of `dataclasses.asdict`."""
        entries = [VocabularyEntry(**{**e, "aliases": [Alias(**a) for a in e["aliases"]]}) for e in content["entries"]]
        queue = [Proposal(**{**p, "doubts": [Doubt(**d) for d in p["doubts"]]}) for p in content["queue"]]
        return cls(entries, queue)
