"""What a line says."""

from typing import NamedTuple

from ingredient_normalization.amounts import NO_AMOUNT, Amount


class ParsedLine(NamedTuple):
    """A line's ingredients, and the cutting and cooking words that were taken off their names.

    `alternatives` may take the place of the last name, and are as the line writes them. `heading` is true of any line
    that is not meant to name a food: equipment and remarks too.
    """

    names: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    heading: bool = False
    amount: Amount = NO_AMOUNT
    alternatives: tuple[str, ...] = ()
