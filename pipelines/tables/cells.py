"""Read one cell as text or as a list, however it was written."""

import ast
import json
import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pipelines.tables.separated import split_ingredients, split_lines

EMPTY_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n", "character(0)"})
LONE_SURROGATES = re.compile("[\ud800-\udfff]")
EXCEL_TEXT = re.compile(r'="([^"]*)"')

QUOTED = r"""u?(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
# A list of strings as JSON, Python, numpy (no commas), R or PostgreSQL print it.
STRING_LIST = re.compile(rf"(?:[\[({{]|c\()(?:[\s,]|{QUOTED}|NA|None|null|nan)*+[\])}}]", re.DOTALL)
LITERAL_START = re.compile(r"""(?:\[|c\(|\{)\s*(?:u?["']|[\[{(])""")

LINE_KEYS = ("text", "original", "line", "raw", "raw_text")
PART_KEYS = ("amount", "quantity", "qty", "unit", "name", "ingredient", "item", "food")


class CellError(ValueError):
    """The cell cannot be read. The message says why."""


def text(value: Any) -> str | None:
    """A cell's text without the space around it. "007" and "NA" stay as they are."""
    if isinstance(value, str) and value.isprintable() and "=" not in value:  # Nearly every cell, so kept quick
        return value.strip() or None
    if isinstance(value, list | tuple):
        return next(filter(None, map(text, value)), None)
    if isinstance(value, dict):
        raise CellError(f"an object stands where text belongs: {str(value)[:60]}")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    written = value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)
    written = LONE_SURROGATES.sub("\ufffd", written).replace("\0", "").strip()
    guarded = EXCEL_TEXT.fullmatch(written)
    return (guarded[1] if guarded else written) or None


def optional_text(value: Any) -> str | None:
    """As `text`, for a field such as a URL, where "N/A" can only mean that there is none."""
    written = text(value)
    return None if written is None or written.casefold() in EMPTY_MARKS else written


def ingredient_lines(value: Any) -> list[str]:
    return _items(value, split_ingredients)


def steps(value: Any) -> list[str]:
    try:
        return _items(value, split_lines)
    except CellError:  # Steps are prose, which may well open with a bracket.
        return split_lines(str(value))


def _items(value: Any, split: Callable[[str], list[str]]) -> list[str]:
    value = unquote(value)
    if isinstance(value, list | tuple | dict):
        return [item for item in map(text, _flatten(value)) if item]
    return split(optional_text(value) or "")


def unquote(value: Any) -> Any:
    """The list or object that a text spells out, else the value itself."""
    written = text(value) if isinstance(value, str) else None
    if written is None:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            if STRING_LIST.fullmatch(written):
                return [_string(item) for item in re.findall(QUOTED, written, re.DOTALL)]
            return _literal(written) if LITERAL_START.match(written) else value
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise CellError(f"a list is cut off or wrongly quoted: {written[:60]}") from error


def _string(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted.removeprefix("u")[1:-1]
    return str(_literal(quoted))


def _literal(written: str) -> Any:
    try:
        return json.loads(written, strict=False)
    except ValueError:
        return ast.literal_eval(written)


def _flatten(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from _from_object({str(key).casefold(): part for key, part in value.items()}, value)
    elif isinstance(value, tuple) and not any(isinstance(part, list | tuple | dict) for part in value):
        yield " ".join(filter(None, map(text, value)))  # ("盐", "适量")
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _flatten(item)
    else:
        yield value


def _from_object(fields: Mapping[str, Any], value: Mapping[Any, Any]) -> Iterator[Any]:
    """{"text": …}, {"amount": …, "name": …}, a section that holds a list, or {"盐": "适量"}."""
    if line := next((fields[key] for key in LINE_KEYS if fields.get(key)), None):
        yield from _flatten(line)
    elif sections := [part for part in fields.values() if isinstance(part, list | dict) and part]:
        yield from _flatten(sections)
    elif parts := [fields[key] for key in PART_KEYS if key in fields]:
        yield from _flatten(tuple(parts))
    else:
        yield from _flatten(list(value.items()))
