"""The checks of the quality gate."""

import logging
import os
from dataclasses import dataclass

os.environ["GX_ANALYTICS_ENABLED"] = "false"  # Great Expectations reads it when it is imported.
logging.getLogger("great_expectations").setLevel(logging.WARNING)  # Else its import fills a task's log.


@dataclass(frozen=True)
class Check:
    """One check's verdict. An operator may accept a failed one only if it is a matter of `judgement`."""

    name: str
    passed: bool
    finding: str
    judgement: bool = False


@dataclass(frozen=True)
class Measurement:
    """A figure of a whole dataset or source, and its bounds. `examples` quote recipes, so no page shows them."""

    name: str
    finding: str
    value: float
    least: float | None = None
    most: float | None = None
    examples: str = ""
