"""Find the rows in a JSON value, whichever way they are wrapped."""

from collections.abc import Iterator
from typing import Any

from crawlers.mapping.cells import MAX_NESTING
from crawlers.markup.graph import recipes_in
from pipelines.ingest.tables.columns import Columns
from pipelines.ingest.tables.records import flattened, joined_tables, objects

Located = tuple[str, Any]


def unwrap(place: str, value: Any, columns: Columns, depth: int = 1) -> Iterator[Located]:
    """The rows in a value: itself, those of {"recipes": [...]} or {"key": {...}}, or those that pandas writes."""
    if not isinstance(value, dict) or not value or depth > MAX_NESTING:
        yield place, value
    elif _is_list_of(dict, value.get("recipes")) and _any_fits(value["recipes"], columns):
        yield from _items(value, "recipes")  # A list of `ingredients` beside them is an index, and no recipe.
    elif recipes := (recipes_in(value) if "@graph" in value else "recipes" in value and joined_tables(value)):
        yield from ((f"{place}, recipe {number}", row) for number, row in enumerate(recipes, start=1))
    elif columns.fit(list(value)):
        yield from _by_column(value) if _holds_columns(value, columns) else [(place, value)]
    elif _has_title(value, columns) and _any_fits([value], columns):
        yield place, value
    elif isinstance(value.get("columns"), list) and _is_list_of(list, value.get("data")):
        for number, line in enumerate(value["data"], start=1):
            yield f"item {number}", dict(zip(map(str, value["columns"]), line, strict=False))
    elif lists := [key for key, rows in value.items() if _is_list_of(dict, rows) and _any_fits(rows, columns)]:
        for key in lists:
            yield from _items(value, key)
    elif _any_fits(list(value.values()), columns):
        yield from ((f"item {key}", row) for key, row in value.items())
    elif _has_title(value, columns) and not columns.chosen and "items" not in value and depth == 1:
        yield place, value
    elif lists := [key for key, rows in value.items() if _is_list_of(dict, rows) and _has_title(rows[0], columns)]:
        yield from _items(value, max(lists, key=lambda key: len(value[key])))  # So that a refusal can show their keys
    elif inner := [part for part in value.values() if isinstance(part, dict)]:
        yield from unwrap(place, max(inner, key=len), columns, depth + 1)
    elif len(value) < 4 and (lists := [key for key, rows in value.items() if _is_list_of(dict, rows)]):
        yield from _items(value, lists[0])
    else:
        yield place, value


def _items(value: dict[str, Any], key: str) -> Iterator[Located]:
    return ((f"{key} item {number}", row) for number, row in enumerate(value[key], start=1))


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _any_fits(rows: list[Any], columns: Columns) -> bool:
    return any(columns.fits(tuple(flattened(row, columns))) for row in objects(rows[:100]))


def _has_title(value: dict[str, Any], columns: Columns) -> bool:
    return "title" in columns.find(list(value))


def _holds_columns(value: dict[str, Any], columns: Columns) -> bool:
    """Whether each field has a value per row. One recipe has lists too, but not in its title or id."""
    found = columns.find(list(value))
    parts = list(value.values())
    same_shape = all(isinstance(part, dict | list) and len(part) == len(parts[0]) for part in parts)
    return same_shape and bool(found.keys() - set(columns.numbered))


def _by_column(value: dict[str, Any]) -> Iterator[Located]:
    parts = {name: part if isinstance(part, dict) else dict(enumerate(part)) for name, part in value.items()}
    for number, key in enumerate(next(iter(parts.values())), start=1):
        yield f"item {number}", {name: part.get(key) for name, part in parts.items()}
