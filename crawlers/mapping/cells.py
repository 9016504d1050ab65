"""Read one value as text, or as the list or object that it spells out."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

MAX_FIELD_CHARACTERS = 1_000_000
MAX_NESTING = 32
LONGEST_NAME = 200

EMPTY_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n", "character(0)"})
EMPTY_MARKS |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}  # A spreadsheet's errors
LONE_SURROGATES = re.compile("[\ud800-\udfff]")
EXCEL_TEXT = re.compile(r'="([^"]*)"')

QUOTED = r"""u?(?:"(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^'\\]|\\.)*)'|“[^“”]*+”)"""
# A list of strings as JSON, Python, numpy (no commas), R or PostgreSQL print it.
STRING_LIST = re.compile(rf"(?:[\[({{]|c\()(?>(?:[\s,，]|{QUOTED}|NA|None|NULL|null|NaN|nan)*)[\])}}]", re.DOTALL)
# A list without its brackets, as R prints a list of one.
BARE_STRING = r'"(?>(?:[^"\n\\]|\\["\\nrt])*)"'
BARE_STRINGS = re.compile(rf"{BARE_STRING}(?>(?:,\s*+{BARE_STRING})*)")
LITERAL_START = re.compile(r"""(?:\[|c\(|\{)\s*(?:u?["']|[\[{(])""")


class MultiColumnValue(list[Any]):
    """The cells of a field that is spread over several columns."""


class CellError(ValueError):
    """The value cannot be read. The message says why."""


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """A column's or a key's name without case, spaces, punctuation or a remark in brackets."""
    name = unicodedata.normalize("NFKC", name[:LONGEST_NAME]).casefold()
    return re.sub(r"(?<=.)\(.*\)|[\W_]", "", name)


def folded(value: Mapping[Any, Any]) -> dict[str, Any]:
    return {normalize_name(str(key)): part for key, part in value.items()}


def first_of(fields: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key)), None)


def text(value: Any) -> str | None:
    """A value's text without the space around it. "007" and "NA" stay as they are."""
    if isinstance(value, str) and value.isprintable() and "=" not in value:  # Nearly every cell, so kept quick
        return value.strip() or None
    if isinstance(value, list | tuple):
        return next(filter(None, map(text, value)), None)
    if isinstance(value, dict):  # {"$oid": …}, {"id": 3, "name": …} or {"@value": …, "@language": …}
        if key := next((key for key in ("name", "@value", "rendered") if key in value), None):
            return text(value[key])
        if len(value) > 1:
            raise CellError(f"an object stands where text belongs: {str(value)[:60]}")
        return text(list(value.values()))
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


def unquote(value: Any) -> Any:
    """The list or object that a text spells out, else the value itself."""
    written = text(value) if isinstance(value, str) else None
    if written is None or not written.startswith(("[", "{", "(", "c(", '"')):
        return value
    try:
        if STRING_LIST.fullmatch(written) or BARE_STRINGS.fullmatch(written):
            return [_string(item) for item in re.findall(QUOTED, written, re.DOTALL)]
        if not LITERAL_START.match(written):
            return value
        literal = _literal(written)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise CellError(f"a list is cut off or wrongly quoted: {written[:60]}") from error
    if problem := exceeded_limit([literal]):
        raise CellError(problem)
    return literal


def _string(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted.removeprefix("u")[1:-1]
    return str(_literal(quoted))


def _literal(written: str) -> Any:
    try:
        return json.loads(written, strict=False)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(written)


def exceeded_limit(values: Iterable[Any], depth: int = 1) -> str | None:
    """Which limit on a field the values break, if any. A photo in a data URL has the limits of photos."""
    if depth > MAX_NESTING:
        return f"it is nested over {MAX_NESTING} levels deep"
    for value in values:
        if isinstance(value, str):
            if len(value) > MAX_FIELD_CHARACTERS and not value.startswith("data:image/"):
                return f"it has a field of over {MAX_FIELD_CHARACTERS:,} characters"
        elif isinstance(value, list | dict) and (
            problem := exceeded_limit(value.values() if isinstance(value, dict) else value, depth + 1)
        ):
            return problem
    return None
