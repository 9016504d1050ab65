"""Add up the small losses of many versions, none of which would stop one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pipelines.dataset.gate import Measurement
from pipelines.store.files import digest_of

SINCE_BASELINE = " since the baseline"


@dataclass
class Decay:
    """Each figure of a source as a share of its baseline: its best since an operator last accepted a fall.

    Only the steps from version to version count. Exclusions and takedowns are no part of any.
    """

    before: dict[str, float]
    after: dict[str, float] = field(default_factory=dict)

    def baseline(self, name: str, had: float) -> float:
        return round(had / self.before.get(digest_of(name), 1), 9)

    def keep(self, name: str) -> None:
        """For a figure that is not measured this time."""
        if (key := digest_of(name)) in self.before:
            self.after[key] = self.before[key]

    def check(self, name: str, had: float, has: float, least: float, finding: str) -> Iterator[Measurement]:
        """A fall past `least` is published only if it is accepted, and then it is the new baseline."""
        baseline = self.baseline(name, had)
        if has and least <= has < baseline:
            self.after[digest_of(name)] = has / baseline
        if digest_of(name) in self.before and has < had:
            yield Measurement(name + SINCE_BASELINE, finding, has, least)
