"""What a study found: comparisons of groups, in the words that their tests allow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from training.metrics.significance import compare_groups

LEVEL = 0.05
TESTS = ("student", "welch", "mann_whitney")


@dataclass(frozen=True)
class Comparison:
    """`tests` is what `compare_groups` gives for a measure in the groups named `first` and `second`."""

    measure: str
    first: str
    second: str
    tests: dict[str, Any]

    @property
    def p(self) -> float | None:
        """The largest of the tests' p-values, so a difference counts only where they all agree."""
        return max((p for test in TESTS if (p := self.tests[test]["p"]) is not None), default=None)

    @property
    def direction(self) -> int:
        """1 if the second group is significantly higher, -1 if it is significantly lower, else 0."""
        if self.p is None or self.p >= LEVEL:
            return 0
        return 1 if self.tests["second"]["mean"] > self.tests["first"]["mean"] else -1

    def choose(self, higher: str, same: str, lower: str) -> str:
        """The words that fit the second group."""
        return {1: higher, 0: same, -1: lower}[self.direction]

    def evidence(self) -> str:
        """Such as "CIDEr-D 14.1 against 12.3; p = 0.032", with the second group first."""
        first, second = (self.tests[group]["mean"] for group in ("first", "second"))
        return f"{self.measure} {second:.1f} against {first:.1f}; {self.significance}"

    @property
    def significance(self) -> str:
        if self.p is None:
            return "too few scores to test"
        return "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"


def compare(measure: str, groups: Mapping[str, Sequence[float]]) -> Comparison:
    (first, a), (second, b) = groups.items()
    return Comparison(measure, first, second, compare_groups(a, b))


@dataclass(frozen=True)
class WriteUp:
    """What a study's report shows."""

    finding: str
    method: str
    plots: dict[str, str]  # Pictures by their captions
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    comparisons: Sequence[Comparison]
