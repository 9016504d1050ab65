"""Read one cell as text or as a list, however it was written."""

import ast
import json
import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pipelines.ingest.tables.columns import normalize_name
from pipelines.ingest.tables.limits import exceeded_limit
from pipelines.ingest.tables.splitting import split_ingredients, split_lines

EMPTY_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n", "character(0)"})
LONE_SURROGATES = re.compile("[\ud800-\udfff]")
EXCEL_TEXT = re.compile(r'="([^"]*)"')

QUOTED = r"""u?(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^“”]*+”)"""
# A list of strings as JSON, Python, numpy (no commas), R or PostgreSQL print it.
STRING_LIST = re.compile(rf"(?:[\[({{]|c\()(?:[\s,，]|{QUOTED}|NA|None|NULL|null|NaN|nan)*+[\])}}]", re.DOTALL)
# A list without its brackets, as R prints a list of one.
BARE_STRINGS = re.compile(r'"[^"\n\\|;]*+"(?:,\s*+"[^"\n\\]*+")*+')
LITERAL_START = re.compile(r"""(?:\[|c\(|\{)\s*(?:u?["']|[\[{(])""")

# The keys of an ingredient or a step that is an object, folded as the names of columns are.
LINE_KEYS = ("text", "original", "originaltext", "line", "raw", "rawtext", "display")
AMOUNT_KEYS = ("amount", "quantity", "qty", "measure", "unit", "用量", "数量", "单位")
NAME_KEYS = ("name", "ingredient", "ingredientname", "item", "food", "title", "description", "名称", "食材", "用料")
SECTION_KEYS = ("items", "ingredients", "lines", "list", "components", "steps", "instructions", "itemlistelement")


class MultiColumnValue(list[Any]):
    """The cells of a field that is spread over several columns."""


class CellError(ValueError):
    """The cell cannot be read. The message says why."""


def text(value: Any) -> str | None:
    """A cell's text without the space around it. "007" and "NA" stay as they are."""
    if isinstance(value, str) and value.isprintable() and "=" not in value:  # Nearly every cell, so kept quick
        return value.strip() or None
    if isinstance(value, list | tuple):
        return next(filter(None, map(text, value)), None)
    if isinstance(value, dict):
        if len(value) == 1 or "name" in value:  # {"$oid": …} or {"id": 3, "name": …}
            return text(value.get("name", next(iter(value.values()))))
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


def one_line(value: Any) -> str | None:
    return " ".join((text(value) or "").split()) or None


def ingredient_lines(value: Any) -> list[str]:
    return _items(value, split_ingredients)


def steps(value: Any) -> list[str]:
    try:
        return _items(value, split_lines)
    except CellError:  # Steps are prose, which may well open with a bracket.
        return split_lines(str(value))


def _items(value: Any, split: Callable[[str], list[str]]) -> list[str]:
    if isinstance(value, MultiColumnValue):
        return [item for cell in value for item in _items(cell, split)]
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
        return ast.literal_eval(written)


def _flatten(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from _from_object({normalize_name(str(key)): part for key, part in value.items()}, value)
    elif isinstance(value, tuple) and not any(isinstance(part, list | tuple | dict) for part in value):
        yield " ".join(filter(None, map(text, value)))  # ("盐", "适量")
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _flatten(item)
    else:
        yield value


def _from_object(fields: Mapping[str, Any], value: Mapping[Any, Any]) -> Iterator[Any]:
    """{"text": …}, {"amount": …, "name": …}, a section that holds a list, or {"盐": "适量"}."""
    nested = {key: part for key, part in fields.items() if isinstance(part, list | dict) and part}
    amounts = [fields[key] for key in AMOUNT_KEYS if key in fields]
    name = _first(fields, NAME_KEYS)
    if line := _first(fields, LINE_KEYS):
        yield from _flatten(line)
    elif section := _first(nested, SECTION_KEYS):
        yield from _flatten(section)
    elif amounts:
        others = [part for key, part in fields.items() if key not in AMOUNT_KEYS and isinstance(part, str)]
        yield " ".join(filter(None, map(_amount_or_name, [*amounts, *([name] if name else others)])))
    elif name and not any(_holds_objects(part) for part in nested.values()):
        yield from _flatten(name)
    else:
        yield from _flatten(list(nested.values() or value.items()))


def _holds_objects(part: Any) -> bool:
    return isinstance(part, list) and isinstance(part[0], dict)


def _first(fields: Mapping[str, Any], keys: Sequence[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key)), None)


def _amount_or_name(part: Any) -> str | None:
    """An amount may be an object itself, such as {"value": 2, "unit": "cups"}."""
    if isinstance(part, dict) and "name" not in part:
        return " ".join(filter(None, map(_amount_or_name, part.values())))
    return text(part)
