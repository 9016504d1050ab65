"""Find a table's columns by their names."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from crawlers.mapping.cells import normalize_name
from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.tables.paths import split_path, suggest_ingredients

TYPE_PREFIX = re.compile("^str(?=[A-Z])")  # As in strMeal
UNIT_ENDING = re.compile(r"(?<=.)(?:(?:in)?(?:minutes|mins?|hours|hrs?|seconds|secs?)|outof[0-9]+|100?|percent)$")


class MissingColumn(DishlensError):
    """The file can be read, but is not the table that is wanted. Its advice is worked out only if it is shown."""

    def __init__(self, message: str, advise: Callable[[], str] = str) -> None:
        super().__init__(message)
        self._advise = advise

    def __str__(self) -> str:
        return f"{super().__str__()} {self._advise()}".rstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        return DishlensError, (str(self),)  # Task runners pickle errors.


@dataclass(frozen=True)
class Columns:
    """The fields to find, each with its usual names, best first. `chosen` are the user's own names or paths.

    A field in `numbered` may be spread over columns such as "Ingredient 1" and "Ingredient 2". A field's
    `parts` are columns that add to it, as 辅料 does to 主料. The `optional` fields have no say in which row is the
    header, may be in several columns, and may have a unit after their names.
    """

    usual: Mapping[str, Sequence[str]]
    required: str
    advice: str
    numbered: Sequence[str] = ()
    parts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    optional: Mapping[str, Sequence[str]] = field(default_factory=dict)
    chosen: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := sorted(self.chosen.keys() - {*self.usual, *self.optional}):
            raise UsageError(f"`{unknown[0]}` is no field. Choose from {', '.join([*self.usual, *self.optional])}.")

    def find(self, header: Sequence[str]) -> dict[str, list[int]]:
        """The positions in `header` of each field that it has."""
        found, free = self._find_chosen(header)
        for wanted in self.usual.keys() - self.chosen.keys():
            parts = (at for at, cell in free.items() if normalize_name(cell) in self.parts.get(wanted, ()))
            found[wanted] = sorted({*self._find_usual(wanted, free), *parts})
        return {wanted: positions for wanted, positions in found.items() if positions and wanted in self.usual}

    def find_optional(self, header: Sequence[str]) -> dict[str, list[int]]:
        """The same for the optional fields, with the best position first."""
        found, free = self._find_chosen(header)
        folded = {at: {name := normalize_name(cell), UNIT_ENDING.sub("", name)} for at, cell in free.items()}
        for wanted in self.optional.keys() - self.chosen.keys():
            names = map(normalize_name, self.optional[wanted])
            found[wanted] = list(dict.fromkeys(at for name in names for at in folded if name in folded[at]))
        return {wanted: positions for wanted, positions in found.items() if positions and wanted in self.optional}

    def _find_chosen(self, header: Sequence[str]) -> tuple[dict[str, list[int]], dict[int, str]]:
        """The positions of the user's own names, and the cells that are left."""
        found = {
            wanted: _positions(name, header) or _positions(split_path(name)[0], header)
            for wanted, name in self.chosen.items()
            if name
        }
        taken = set(chain(*found.values()))
        return found, {at: TYPE_PREFIX.sub("", cell) for at, cell in enumerate(header) if at not in taken}

    def paths(self, header: Sequence[str]) -> dict[str, str]:
        """For the fields that the user has named by a path: the way from the column."""
        named = ((wanted, name) for wanted, name in self.chosen.items() if name and not _positions(name, header))
        return {wanted: split_path(name)[1] for wanted, name in named}

    def _find_usual(self, wanted: str, free: Mapping[int, str]) -> list[int]:
        folded = {at: normalize_name(cell) for at, cell in free.items()}
        present = set(folded.values())
        names = [normalize_name(name) for name in self.usual[wanted]]
        if best := next((name for name in names if name in present), None):
            matches = [at for at, name in folded.items() if name == best]
            return [at for at in matches if not free[at].startswith("_")] or matches  # `id` before a database's `_id`
        if wanted in self.numbered:
            return [at for at, name in folded.items() if name.rstrip("0123456789") in names]
        return []

    def fit(self, header: Sequence[str]) -> int:
        """How much `header` looks like this table's header; 0 if it cannot be."""
        found = self.find(header)
        return len(found) if self.required in found else 0

    @cached_property
    def fits(self) -> Callable[[tuple[str, ...]], int]:
        """`fit`, quick for the many objects that have the same keys."""
        return lru_cache(maxsize=256)(self.fit)

    def require_unambiguous(self, path: Path, header: Sequence[str]) -> None:
        for wanted, positions in self.find(header).items():
            names = [header[at] for at in positions]
            if (len(names) > 1 and wanted not in self.numbered) or len(set(map(normalize_name, names))) < len(names):
                raise DishlensError(f"{path} has several {wanted} columns: {_listed(names)}. Rename all but one.")

    def require_present(self, path: Path, header: Sequence[str], sample: Sequence[Mapping[str, Any]]) -> None:
        """`sample` are the first rows, in which to look for a column to suggest."""

        def advise() -> str:
            option = suggest_ingredients(sample) if self.required == "ingredients" else None
            return f"They seem to be where `{option}` says. Try that with --preview." if option else self.advice

        found = self.find(header) | self.find_optional(header)
        for wanted, name in self.chosen.items():
            if name and wanted not in found:
                message = f"{path} has no column `{name}`. Its columns are {_listed(header)}."
                raise MissingColumn(message, advise if wanted == self.required else str)
        if self.required not in found:
            raise MissingColumn(f"{path} has no {self.required} column among {_listed(header)}.", advise)


def _positions(name: str, header: Sequence[str]) -> list[int]:
    exact = [at for at, cell in enumerate(header) if cell.strip() == name]
    return exact or [at for at, cell in enumerate(header) if name and normalize_name(cell) == normalize_name(name)]


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names if name.strip()]
    return ", ".join(shown[:15]) + (", …" if len(shown) > 15 else "")
