"""What an import or a crawl reports."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pipelines.errors import DishlensError
from pipelines.wording import describe_counts


@dataclass
class IngestCounts:
    """What an import or a crawl did with the rows that it read: each is added, updated, unchanged or rejected.

    Of the source's other recipes, some were `removed`, and those `absent` from a table stay.
    """

    source: str
    changes: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)
    photo_problems: Counter[str] = field(default_factory=Counter)
    removed: int = 0
    absent: int = 0

    def __str__(self) -> str:
        counts = {**self.changes, "removed": self.removed, "rejected": self.rejected.total()}
        return f"{self.source}: " + describe_counts({what: n for what, n in counts.items() if n}, "nothing new")

    def as_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "read": self.changes.total() + self.rejected.total(),
            **{change: self.changes[change] for change in ("added", "updated", "unchanged")},
            "rejected": dict(self.rejected),
            "photo_problems": dict(self.photo_problems),
            "removed": self.removed,
            "absent": self.absent,
        }


@dataclass
class CrawlCounts(IngestCounts):
    """Beside the recipes: for each kind of URL, how its visits ended."""

    outcomes: dict[str, dict[str, int]] = field(default_factory=dict)
    out_of_time: bool = False

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "outcomes": self.outcomes, "out_of_time": self.out_of_time}

    @classmethod
    def from_json(cls, counts: dict[str, Any]) -> "CrawlCounts":
        changes = +Counter({change: counts[change] for change in ("added", "updated", "unchanged")})
        problems = Counter(counts["rejected"]), Counter(counts["photo_problems"])
        rest = {name: counts[name] for name in ("removed", "outcomes", "out_of_time")}
        return cls(counts["source"], changes, *problems, **rest)


class CrawlError(DishlensError):
    """The crawl failed. What it did collect is kept, and counted in `counts`."""

    def __init__(self, message: str, counts: CrawlCounts) -> None:
        super().__init__(message)
        self.counts = counts

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.counts)  # Task runners pickle errors.


def total(parts: list[CrawlCounts]) -> CrawlCounts:
    """The counts of several sources as one."""
    whole = CrawlCounts(", ".join(counts.source for counts in parts))
    for counts in parts:
        whole.changes += counts.changes
        whole.rejected += counts.rejected
        whole.photo_problems += counts.photo_problems
        whole.removed += counts.removed
        whole.out_of_time |= counts.out_of_time
        for kind, outcomes in counts.outcomes.items():
            whole.outcomes[kind] = dict(Counter(whole.outcomes.get(kind)) + Counter(outcomes))
    return whole
