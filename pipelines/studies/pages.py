"""What a study's report shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.studies.findings import Comparison


@dataclass(frozen=True)
class Page:
    finding: str
    method: str
    plots: dict[str, str]  # Pictures by their captions
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    comparisons: Sequence[Comparison]
