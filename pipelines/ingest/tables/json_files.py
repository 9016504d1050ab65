"""JSON Lines, and JSON documents of any size, read a row at a time."""

import json
import re
from collections.abc import Iterator
from itertools import count, islice
from typing import IO, Any

from crawlers.mapping.cells import MAX_NESTING
from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import Columns
from pipelines.ingest.tables.json_shapes import Located, unwrap
from pipelines.ingest.tables.limits import MAX_ROW_CHARACTERS
from pipelines.ingest.tables.rows import TableRow, rows_of_objects
from pipelines.ingest.tables.streams import BLOCK, TextFile

# Python's decoder, unlike the streaming libraries, takes the bare NaN that pandas users' files are full of.
# Numbers stay as they were written, so that an id such as 1.10 is unharmed.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
BETWEEN_VALUES = re.compile(r"[\s,]*")


def read_json_rows(file: TextFile, columns: Columns) -> Iterator[TableRow]:
    return rows_of_objects(file.path, _objects(file, columns), columns)


def _objects(file: TextFile, columns: Columns) -> Iterator[Located | TableRow]:
    if _is_json_lines(file):
        return _lines(file)
    return (located for place, value in json_values(file) for located in unwrap(place, value, columns))


def _is_json_lines(file: TextFile) -> bool:
    """Whether most of the file's first lines are whole objects that are not part of a list or of one another."""
    with file.open() as text:
        lines = [line.rstrip() for line in islice(filter(str.strip, text.read(4 * BLOCK).split("\n")), 20)]
    whole = sum(line.lstrip().startswith("{") and line.endswith("}") for line in lines)
    return len(lines) > 1 and whole * 2 >= len(lines) and lines[0][-1] not in "{[,"


def _lines(file: TextFile) -> Iterator[Located | TableRow]:
    for number, line in enumerate(file.lines(), start=1):
        if text := line.strip().removeprefix("\ufeff"):
            try:
                yield f"line {number}", DECODER.decode(text.removesuffix(","))
            except ValueError as error:
                yield TableRow(f"line {number}", {}, line, f"it is not JSON: {error}")
            except RecursionError:
                yield TableRow(f"line {number}", {}, None, f"it is nested over {MAX_NESTING} levels deep")


def json_values(file: TextFile) -> Iterator[Located]:
    """The items of a list, or of lists that were appended to it; else the values that follow one another."""
    with file.open() as text:
        scanner = _Scanner(text)
        try:
            numbers, had_list = count(1), False
            while scanner.has_more():
                if scanner.skip("["):
                    had_list = True
                    while not scanner.skip("]"):
                        yield f"item {next(numbers)}", scanner.value()
                elif had_list:
                    raise ValueError("there is text after the list's end")
                else:
                    yield f"item {next(numbers)}", scanner.value()
        except json.JSONDecodeError as error:
            line = scanner.lines_dropped + error.lineno
            raise DishlensError(f"{file.path} line {line} is not valid JSON: {error.msg}. Mend it.") from error
        except RecursionError as error:
            raise DishlensError(f"{file.path} is nested over {MAX_NESTING} levels deep. Flatten it.") from error
        except UnicodeError:
            raise
        except ValueError as error:
            raise DishlensError(f"{file.path} cannot be read: {error}. Save it as a list of rows.") from error


class _Scanner:
    """Decodes one value after another, holding little more than one in memory."""

    # A document that is one object, such as {"recipes": [...]}, cannot be streamed, so it gets more room than a row.
    MAX_VALUE_CHARACTERS = 4 * MAX_ROW_CHARACTERS

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._buffer = ""
        self._at = 0
        self.lines_dropped = 0

    def has_more(self) -> bool:
        while True:
            gap = BETWEEN_VALUES.match(self._buffer, self._at)
            self._at = gap.end() if gap else self._at
            if self._at < len(self._buffer):
                return True
            if not self._read_more():
                return False

    def skip(self, mark: str) -> bool:
        found = self.has_more() and self._buffer[self._at] == mark
        self._at += found
        return found

    def value(self) -> Any:
        while True:
            try:
                value, self._at = DECODER.raw_decode(self._buffer, self._at)
                return value
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if not (cut_off and self._read_more()):
                    raise

    def _read_more(self) -> bool:
        pending = len(self._buffer) - self._at
        if pending >= self.MAX_VALUE_CHARACTERS:
            raise ValueError(f"one value is over the limit of {self.MAX_VALUE_CHARACTERS:,} characters")
        if more := self._text.read(max(BLOCK, pending)):
            self.lines_dropped += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
