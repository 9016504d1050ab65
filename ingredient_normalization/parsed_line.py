"""What a line says."""

from typing import NamedTuple


class ParsedLine(NamedTuple):
    """A line's ingredients, and the cutting and cooking words that were taken off their names."""

    names: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    heading: bool = False
