"""Turn a table's lines or objects into rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from crawlers.mapping.cells import (
    LONGEST_NAME,
    CellError,
    MultiColumnValue,
    exceeded_limit,
    normalize_name,
    optional_text,
)
from crawlers.mapping.photos import decoded
from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import TYPE_PREFIX, Columns, MissingColumn
from pipelines.ingest.tables.limits import MAX_COLUMNS
from pipelines.ingest.tables.paths import follow
from pipelines.ingest.tables.records import flattened

HEADER_WITHIN_ROWS = 50
ROWS_SAMPLED = 10
OF_PHOTOS = re.compile(r"photo|image|picture|img|base64|图片", re.IGNORECASE)
AMOUNTS = (("measure", "amount", "quantity", "qty", "用量"), ("unit", "单位"))  # Numbered as their ingredients are


@dataclass(frozen=True)
class TableRow:
    """`cells` are by field and `original` by the table's own names. A row with a `problem` could not be read.

    `others` are the cells of the optional fields and of no field, by the table's names. `stating` has those names for
    each optional field, and `columns` for every field. `photo` is a photo that some cell holds.
    """

    place: str
    cells: dict[str, Any]
    original: Any
    problem: str | None = None
    others: dict[str, Any] = field(default_factory=dict)
    stating: Mapping[str, Sequence[str]] = field(default_factory=dict)
    columns: Mapping[str, list[str]] = field(default_factory=dict)
    photo: bytes | None = None


class Layout:
    """Which of a header's columns hold which field."""

    def __init__(self, columns: Columns, header: Sequence[str]) -> None:
        counts = Counter(header)
        self.names = [name if counts[name] == 1 else f"{name}#{at + 1}" for at, name in enumerate(header)]
        self._found, self._paths = columns.find(header), columns.paths(header)
        optional = columns.find_optional(header)
        self._inner = {wanted: positions[0] for wanted, positions in optional.items() if wanted in self._paths}
        self._columns = {
            wanted: [self.names[at] + self._paths.get(wanted, "") for at in positions]
            for wanted, positions in (self._found | optional).items()
        }
        self._stating = {wanted: self._columns[wanted] for wanted in optional}
        self._amounts = _amounts_of(self._found.get("ingredients", []), header)
        taken = set(chain(*self._found.values(), *self._amounts.values()))
        taken -= set(chain(*optional.values()))  # One column may fill two fields: 菜系 is a category and a cuisine.
        self._others = [at for at in range(len(header)) if at not in taken and at not in self._inner.values()]
        self._photos = [at for at, name in enumerate(header) if OF_PHOTOS.search(name)]
        self._photos = list(dict.fromkeys([*self._found.get("photo", ()), *self._photos]))

    def row(self, place: str, values: Sequence[Any], original: Any) -> TableRow:
        photos = {at: photo for at in self._photos if (photo := decoded(values[at])) != values[at]}
        if photos:
            values = [photos.get(at, value) for at, value in enumerate(values)]
            original = dict(zip(self.names, values, strict=False))
        try:
            if problem := exceeded_limit(values):
                raise CellError(problem)
            cells = {wanted: self._cell(wanted, positions, values) for wanted, positions in self._found.items()}
            others = {self.names[at]: values[at] for at in self._others}
            others |= {
                self._columns[name][0]: follow(values[at], self._paths[name]) for name, at in self._inner.items()
            }
        except CellError as error:
            return TableRow(place, {}, None, str(error))
        photo = next((photo for photo in photos.values() if isinstance(photo, bytes)), None)
        return TableRow(place, cells, original, None, others, self._stating, self._columns, photo)

    def _cell(self, wanted: str, positions: list[int], values: Sequence[Any]) -> Any:
        if wanted in self._paths:
            return follow(values[positions[0]], self._paths[wanted])
        if wanted == "ingredients" and self._amounts:
            named = (at for at in positions if optional_text(values[at]))
            parts = ((optional_text(values[each]) for each in (*self._amounts[at], at)) for at in named)
            return [" ".join(filter(None, each)) for each in parts]
        return values[positions[0]] if len(positions) == 1 else MultiColumnValue(values[at] for at in positions)


def _amounts_of(positions: list[int], header: Sequence[str]) -> dict[int, list[int]]:
    """For columns such as "Ingredient 2", those of "Amount 2" and "Unit 2". Empty if none has any."""
    places = {normalize_name(TYPE_PREFIX.sub("", name)): at for at, name in enumerate(header)}
    found: dict[int, list[int]] = {at: [] for at in positions}
    for at in positions:
        if number := re.search(r"[0-9]+$", normalize_name(header[at])):
            for words in AMOUNTS:
                found[at] += [places[word + number[0]] for word in words if word + number[0] in places][:1]
    return found if any(found.values()) else {}


def _as_header(line: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell)[:LONGEST_NAME] for cell in line[:MAX_COLUMNS]]


def _filled(line: Sequence[Any]) -> list[int]:
    return [at for at, cell in enumerate(line[:MAX_COLUMNS]) if cell is not None and str(cell).strip()]


def _fit(line: Sequence[Any], columns: Columns) -> tuple[int, int]:
    """How much a line looks like the header: by the fields that it names, then by its number of names."""
    return columns.fit(_as_header(line)), len(_filled(line))


def best_fit(lines: Iterable[Sequence[Any]], columns: Columns) -> tuple[int, int]:
    """The fit of the likeliest header among the first lines."""
    return max((_fit(line, columns) for line in islice(lines, HEADER_WITHIN_ROWS)), default=(0, 0))


def rows_of_grid(path: Path, lines: Iterable[Sequence[Any]], columns: Columns, sheet: str = "") -> Iterator[TableRow]:
    """The rows below the header of a sheet or a CSV file, numbered as a spreadsheet shows them."""
    numbered = ((number, line) for number, line in enumerate(lines, start=1) if _filled(line))
    head = list(islice(numbered, HEADER_WITHIN_ROWS))
    if not head:
        raise DishlensError(f"{path} is empty. Check that it was saved whole.")
    start = max(range(len(head)), key=lambda at: _fit(head[at][1], columns))
    header = _as_header(head[start][1])
    named = _filled(header)[-1] + 1
    header[named:] = [] if sheet else [f"column {at + 1}" for at in range(named, len(header))]  # Notes in the margin
    columns.require_present(path, header, [dict(zip(header, line, strict=False)) for _, line in head[start + 1 :]])
    columns.require_unambiguous(path, header)
    layout = Layout(columns, header)
    for number, line in chain(head[start + 1 :], numbered):
        values = [*line, *[None] * (len(header) - len(line))]
        if _as_header(values[:named]) == header[:named]:  # Files that were joined repeat their header.
            continue
        place = f"{sheet}row {number}"
        if not sheet and _filled(values[len(header) :]):  # In a sheet that is a note in the margin.
            problem = f"it has more than the header's {len(header)} cells; quote its separators"
            yield TableRow(place, {}, values, problem)
        else:
            yield layout.row(place, values, dict(zip(layout.names, values, strict=False)))


def rows_of_objects(path: Path, objects: Iterable[tuple[str, Any] | TableRow], columns: Columns) -> Iterator[TableRow]:
    """The rows for objects that come with their places. Each may have other keys. Ready rows pass through."""
    seen: dict[str, None] = {}
    sample: list[dict[str, Any]] = []

    @lru_cache(maxsize=256)
    def layout(header: tuple[str, ...]) -> Layout:
        columns.require_unambiguous(path, header)
        seen.update(dict.fromkeys(header))
        return Layout(columns, header)

    for item in objects:
        if isinstance(item, TableRow):
            yield item
        elif isinstance(item[1], dict):
            record = flattened(item[1], columns)
            sample += [record] * (len(sample) < ROWS_SAMPLED)
            yield layout(tuple(record)).row(item[0], list(record.values()), record)
        else:
            yield TableRow(item[0], {}, None, "it is not an object with named fields")
    if not seen:
        raise MissingColumn(f"{path} holds no rows with named fields. Check that it was saved whole.")
    columns.require_present(path, list(seen), sample)
