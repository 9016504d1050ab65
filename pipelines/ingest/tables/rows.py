"""Turn a table's lines or objects into rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from crawlers.mapping.cells import LONGEST_NAME, MultiColumnValue, exceeded_limit
from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import Columns
from pipelines.ingest.tables.limits import MAX_COLUMNS

HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True)
class TableRow:
    """`cells` are by field and `original` by the table's own names. A row with a `problem` could not be read.

    `others` are the cells of the optional fields and of no field, by the table's names. `stating` has those names for
    each optional field.
    """

    place: str
    cells: dict[str, Any]
    original: Any
    problem: str | None = None
    others: dict[str, Any] = field(default_factory=dict)
    stating: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Layout:
    """Which of a header's columns hold which field."""

    def __init__(self, columns: Columns, header: Sequence[str]) -> None:
        counts = Counter(header)
        self.names = [name if counts[name] == 1 else f"{name}#{at + 1}" for at, name in enumerate(header)]
        self._found = columns.find(header)
        optional = columns.find_optional(header)
        self._stating = {wanted: [self.names[at] for at in positions] for wanted, positions in optional.items()}
        taken = set(chain(*self._found.values()))
        taken -= set(chain(*optional.values()))  # One column may fill two fields: 菜系 is a category and a cuisine.
        self._others = [at for at in range(len(header)) if at not in taken]

    def row(self, place: str, values: Sequence[Any], original: Any) -> TableRow:
        if problem := exceeded_limit(values):
            return TableRow(place, {}, None, problem)
        cells = {
            wanted: values[positions[0]] if len(positions) == 1 else MultiColumnValue(values[at] for at in positions)
            for wanted, positions in self._found.items()
        }
        others = {self.names[at]: values[at] for at in self._others}
        return TableRow(place, cells, original, None, others, self._stating)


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
    del header[_filled(header)[-1] + 1 :]
    columns.require_present(path, header)
    columns.require_unambiguous(path, header)
    layout = Layout(columns, header)
    for number, line in chain(head[start + 1 :], numbered):
        values = [*line, *[None] * (len(header) - len(line))]
        if _as_header(values[: len(header)]) == header:  # Files that were joined repeat their header.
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

    @lru_cache(maxsize=256)
    def layout(header: tuple[str, ...]) -> Layout:
        columns.require_unambiguous(path, header)
        seen.update(dict.fromkeys(header))
        return Layout(columns, header)

    for item in objects:
        if isinstance(item, TableRow):
            yield item
        elif isinstance(item[1], dict):
            yield layout(tuple(item[1])).row(item[0], list(item[1].values()), item[1])
        else:
            yield TableRow(item[0], {}, None, "it is not an object with named fields")
    if not seen:
        raise DishlensError(f"{path} holds no rows with named fields. Check that it was saved whole.")
    columns.require_present(path, list(seen))
