"""Find a table's columns by name, and turn its lines or objects into rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError, UsageError
from pipelines.tables.limits import MAX_FIELD_CHARACTERS, MAX_NESTING

HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True)
class Row:
    """`cells` are by field and `original` by the table's own names. A row with a `problem` could not be read."""

    place: str
    cells: dict[str, Any]
    original: Any
    problem: str | None = None


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column's name without case, spaces, punctuation or a remark in brackets."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<=.)\(.*\)|[\W_]", "", name)


@dataclass(frozen=True)
class Columns:
    """The fields to find, each with its usual names, best first. `chosen` are the user's own names for fields.

    A field in `numbered` may be spread over columns such as "Ingredient 1" and "Ingredient 2".
    """

    usual: Mapping[str, Sequence[str]]
    required: str
    advice: str
    numbered: Sequence[str] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := sorted(self.chosen.keys() - self.usual.keys()):
            raise UsageError(f"`{unknown[0]}` is no field. Choose from {', '.join(self.usual)}.")

    def find(self, header: Sequence[str]) -> dict[str, list[int]]:
        """The positions in `header` of each field that it has."""
        found = {
            wanted: [at for at, cell in enumerate(header) if cell.strip() == name]
            or [at for at, cell in enumerate(header) if name and fold(cell) == fold(name)]
            for wanted, name in self.chosen.items()
        }
        taken = set(chain(*found.values()))
        free = {at: fold(cell) for at, cell in enumerate(header) if at not in taken}
        for wanted in self.usual.keys() - self.chosen.keys():
            found[wanted] = self._find_usual(wanted, free)
        return {wanted: positions for wanted, positions in found.items() if positions}

    def _find_usual(self, wanted: str, free: Mapping[int, str]) -> list[int]:
        present = set(free.values())
        names = [fold(name) for name in self.usual[wanted]]
        if best := next((name for name in names if name in present), None):
            return [at for at, name in free.items() if name == best]
        if wanted in self.numbered:
            return [at for at, name in free.items() if name.rstrip("0123456789") in names]
        return []

    def fit(self, header: Sequence[str]) -> int:
        """How much `header` looks like this table's header; 0 if it cannot be."""
        found = self.find(header)
        return len(found) if self.required in found else 0

    def require_unambiguous(self, path: Path, header: Sequence[str]) -> None:
        for wanted, positions in self.find(header).items():
            names = [header[at] for at in positions]
            if (len(names) > 1 and wanted not in self.numbered) or len(set(map(fold, names))) < len(names):
                raise DishlensError(f"{path} has several {wanted} columns: {_listed(names)}. Rename all but one.")

    def require_present(self, path: Path, header: Sequence[str]) -> None:
        found = self.find(header)
        for wanted, name in self.chosen.items():
            if name and wanted not in found:
                raise DishlensError(f"{path} has no column `{name}`. Its columns are {_listed(header)}.")
        if self.required not in found:
            raise DishlensError(f"{path} has no {self.required} column among {_listed(header)}. {self.advice}")


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names if name.strip()]
    return ", ".join(shown[:15]) + (", …" if len(shown) > 15 else "")


def _as_header(line: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell)[:200] for cell in line]


def _filled(line: Sequence[Any]) -> list[int]:
    return [at for at, cell in enumerate(line) if cell is not None and str(cell).strip()]


def best_fit(lines: Iterable[Sequence[Any]], columns: Columns) -> tuple[int, int]:
    """How well the likeliest header among the first lines fits, and how many names it has."""
    head = islice(lines, HEADER_WITHIN_ROWS)
    return max(((columns.fit(_as_header(line)), len(_filled(line))) for line in head), default=(0, 0))


def rows_of_grid(path: Path, lines: Iterable[Sequence[Any]], columns: Columns, sheet: str = "") -> Iterator[Row]:
    """The rows below the header of a sheet or a CSV file, numbered as a spreadsheet shows them."""
    numbered = ((number, line) for number, line in enumerate(lines, start=1) if _filled(line))
    head = list(islice(numbered, HEADER_WITHIN_ROWS))
    if not head:
        raise DishlensError(f"{path} is empty. Check that it was saved whole.")
    fits = [columns.fit(_as_header(line)) for _, line in head]
    start = fits.index(max(fits)) if any(fits) else max(range(len(head)), key=lambda at: len(_filled(head[at][1])))
    header = _as_header(head[start][1])
    del header[_filled(header)[-1] + 1 :]
    columns.require_present(path, header)
    columns.require_unambiguous(path, header)
    found = columns.find(header)
    names = [name if header.count(name) == 1 else f"{name}#{at + 1}" for at, name in enumerate(header)]
    for number, line in chain(head[start + 1 :], numbered):
        values = [*line, *[None] * (len(header) - len(line))]
        if _as_header(values[: len(header)]) == header:  # Files that were joined repeat their header.
            continue
        place = f"{sheet}row {number}"
        if not sheet and _filled(values[len(header) :]):  # In a sheet that is a note in the margin.
            yield Row(place, {}, values, f"it has more than the header's {len(header)} cells; quote its separators")
        else:
            yield _row(place, values, found, dict(zip(names, values, strict=False)))


def rows_of_objects(path: Path, objects: Iterable[tuple[str, Any] | Row], columns: Columns) -> Iterator[Row]:
    """The rows for objects that come with their places. Each may have other keys. Ready rows pass through."""
    seen: dict[str, None] = {}

    @lru_cache(maxsize=256)
    def find(header: tuple[str, ...]) -> dict[str, list[int]]:
        columns.require_unambiguous(path, header)
        seen.update(dict.fromkeys(header))
        return columns.find(header)

    for item in objects:
        if isinstance(item, Row):
            yield item
        elif isinstance(item[1], dict):
            yield _row(item[0], list(item[1].values()), find(tuple(item[1])), item[1])
        else:
            yield Row(item[0], {}, None, "it is not an object with named fields")
    if not seen:
        raise DishlensError(f"{path} holds no rows with named fields. Check that it was saved whole.")
    columns.require_present(path, list(seen))


def _row(place: str, values: Sequence[Any], found: Mapping[str, list[int]], original: Any) -> Row:
    if problem := _past_limits(values):
        return Row(place, {}, None, problem)
    cells = {
        wanted: values[positions[0]] if len(positions) == 1 else [values[at] for at in positions]
        for wanted, positions in found.items()
    }
    return Row(place, cells, original)


def _past_limits(values: Iterable[Any], depth: int = 1) -> str | None:
    if depth > MAX_NESTING:
        return f"it is nested over {MAX_NESTING} levels deep"
    for value in values:
        if isinstance(value, str):
            if len(value) > MAX_FIELD_CHARACTERS:
                return f"it has a field of over {MAX_FIELD_CHARACTERS:,} characters"
        elif isinstance(value, list | dict) and (
            problem := _past_limits(value.values() if isinstance(value, dict) else value, depth + 1)
        ):
            return problem
    return None
