"""Paths into nested values, such as `parts[].text`, and the path that a table's ingredients seem to have."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from crawlers.mapping.cells import CellError, exceeded_limit, folded, normalize_name, unquote
from crawlers.mapping.lines import ingredient_lines

STEP = re.compile(r"\[(\*?|-?[0-9]{1,6})\]|([^.\[\]]+)")
DEEPEST, MOST_PATHS, MOST_LINES = 5, 200, 60


def split_path(path: str) -> tuple[str, str]:
    """The column, and the way from there."""
    column = re.split(r"[.\[]", path, maxsplit=1)[0]
    return column, path[len(column) :]


def follow(value: Any, path: str) -> Any:
    """`[]` takes each item, and `[0]` the first. A cell may spell out its list or object."""
    values, is_many = [value], False
    for index, key in STEP.findall(path):
        is_many = is_many or not (key or index.strip("*"))
        found = []
        for each in map(unquote, values):
            items = list(each.values()) if isinstance(each, dict) else each if isinstance(each, list) else []
            if key:
                is_many = is_many or isinstance(each, list)
                holders = (item for item in (items if isinstance(each, list) else [each]) if isinstance(item, dict))
                found += [holder.get(key, folded(holder).get(normalize_name(key))) for holder in holders]
            else:
                found += items[int(index) :][:1] if index.strip("*") else items
        values = [each for each in found if each is not None]
    return values or None if is_many else next(iter(values), None)


def suggest_ingredients(records: Sequence[Mapping[str, Any]]) -> str | None:
    """The `--column` whose lines read most like ingredients, if any does."""
    from ingredient_normalization.lines import LineParser
    from ingredient_normalization.words.lexicon import bundled_lexicon

    parser = LineParser(lexicon := bundled_lexicon())
    cells: dict[str, list[list[str]]] = defaultdict(list)

    def likeness(line: str) -> float:
        parsed = parser.parse(line)
        is_food = any(map(lexicon.find, parsed.names))
        return (is_food + bool(parsed.amount.quantity and parsed.names)) / 2 if len(line) < 120 else 0

    for record in (record for record in records if not exceeded_limit(record.values())):
        for path in dict.fromkeys(path for name, value in record.items() for path in _paths(str(name), value)):
            name = next(name for name in sorted(record, key=len, reverse=True) if path.startswith(name))
            with suppress(CellError):
                if len(cells) < MOST_PATHS or path in cells:
                    cells[path].append(ingredient_lines(follow(record[name], path[len(name) :])))
    scores = {
        path: fmean(map(likeness, [line for lines in lists for line in lines][:MOST_LINES]))
        for path, lists in cells.items()
        if lists and fmean(map(len, lists)) > 1
    }
    best = max(scores, key=lambda path: (scores[path], len(path)), default=None)
    return f"--column {shlex.quote(f'ingredients={best}')}" if best and scores[best] >= 0.3 else None


def _paths(path: str, value: Any, depth: int = DEEPEST) -> Iterator[str]:
    yield path
    if isinstance(value, list) and depth:
        for item in value[:3]:
            yield from (each for each in _paths(f"{path}[]", item, depth - 1) if each != f"{path}[]")
    elif isinstance(value, dict) and depth:
        for key, part in list(value.items())[:50]:
            yield from _paths(f"{path}.{key}", part, depth - 1)
