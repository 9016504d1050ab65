"""What an import or a crawl reports."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Intake:
    """What an import or a crawl did with the rows that it read: each is added, updated, unchanged or rejected."""

    source: str
    changes: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)
    photo_problems: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "read": self.changes.total() + self.rejected.total(),
            **{change: self.changes[change] for change in ("added", "updated", "unchanged")},
            "rejected": dict(self.rejected),
            "photo_problems": dict(self.photo_problems),
        }
