"""The checks of the quality gate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """One check's verdict. An operator may accept a failed one only if it is a matter of `judgement`."""

    name: str
    passed: bool
    finding: str
    judgement: bool = False
