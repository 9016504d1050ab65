"""The facts of a food. None is unknown, and never means "free of"."""

from collections.abc import Iterable
from dataclasses import dataclass, field

# Annex II of Regulation (EU) No 1169/2011
ALLERGENS = (
    *("gluten", "crustaceans", "eggs", "fish", "peanuts", "soybeans", "milk"),
    *("nuts", "celery", "mustard", "sesame", "sulphites", "lupin", "molluscs"),
)


@dataclass(frozen=True)
class Facts:
    """`meat` covers fish, shellfish and what is made of them, such as broth and gelatin.

    A mixture is `partial` if the allergens of some part are unknown: it holds those listed, and perhaps more.
    """

    parent: str | None = None
    english: str | None = None
    allergens: tuple[str, ...] | None = None
    meat: bool | None = None
    partial: bool = field(default=False, compare=False)

    @property
    def known(self) -> bool:
        return self.allergens is not None and self.meat is not None and not self.partial


UNKNOWN = Facts()


def in_order(allergens: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(allergens), key=ALLERGENS.index))


def mixed(parts: Iterable[Facts]) -> Facts:
    """A mixture holds what any part holds. It is free of something only if every part is known to be."""
    parts = list(parts)
    allergens = in_order(allergen for part in parts for allergen in part.allergens or ())
    partial = any(part.allergens is None or part.partial for part in parts)
    meats = {part.meat for part in parts}
    return Facts(
        allergens=allergens if allergens or not partial else None,
        meat=True if True in meats else None if None in meats else False,
        partial=partial,
    )
