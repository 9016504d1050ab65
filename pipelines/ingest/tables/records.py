"""Bring a recipe's fields to one level, where an app or an API keeps them apart."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from crawlers.mapping.cells import first_of, folded, normalize_name, text
from pipelines.ingest.tables.columns import Columns

Record = dict[str, Any]

# Lists whose items are parts of one recipe, folded as the names of columns are
PARTS = ("steps", "sections", "parts", "components", "groups", "ingredientgroups", "ingredientsections", "instructions")
PART_LINES = ("ingredients", "recipeingredient", "ingredientlines", "components")
OWNED_TABLES = ("ingredients", "instructions", "steps", "directions")


def flattened(record: Record, columns: Columns) -> Record:
    """A record without ingredients gets those of its steps or sections, or becomes the recipe that it wraps."""
    if "ingredients" not in columns.usual or columns.fits(tuple(record)):
        return record
    for parts in map(folded(record).get, PARTS if columns.required not in columns.chosen else ()):
        lists = (first_of(folded(part), PART_LINES) for part in objects(parts))
        if lines := [line for each in lists if isinstance(each, list) for line in each]:
            return {**record, "ingredients": lines}
    wrapped = [name for name, part in record.items() if isinstance(part, dict) and columns.fits(tuple(part))]
    if len(wrapped) != 1:
        return record
    inner = record[wrapped[0]]
    return {name: part for name, part in record.items() if name != wrapped[0] and name not in inner} | inner


def objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def joined_tables(database: Mapping[str, Any]) -> list[Record]:
    """The recipes of a database's dump, each with the rows of ingredients and steps that name its id."""
    tables = {normalize_name(name): objects(rows) for name, rows in database.items()}
    by_id = {name: {_id(row.get("id")): row for row in rows} for name, rows in tables.items()}
    owned: dict[str | None, Record] = defaultdict(lambda: defaultdict(list))
    for name, rows in tables.items():
        if (part := name.removeprefix("recipes").removeprefix("recipe")) in OWNED_TABLES:
            for row in sorted(rows, key=_position):
                if owner := _id(folded(row).get("recipeid")):
                    owned[owner][part].append(_resolved(row, by_id))
    recipes = tables.get("recipes", ()) if owned else ()
    return [{**owned[_id(recipe.get("id"))], **recipe} for recipe in recipes]


def _resolved(row: Record, by_id: Mapping[str, Mapping[str | None, Record]]) -> Record:
    """With `food` for `food_id`, from a table such as `foods` or `ingredient_foods`."""
    found = {}
    for key, value in folded(row).items():
        if key.endswith("id") and (thing := key.removesuffix("id")) not in ("", "recipe") and _id(value):
            tables = (rows for name, rows in by_id.items() if name.endswith((thing, f"{thing}s")))
            found[thing] = next((rows[_id(value)] for rows in tables if _id(value) in rows), None)
    return found | row


def _id(value: Any) -> str | None:
    return None if isinstance(value, dict | list) else text(value)


def _position(row: Record) -> int:
    written = str(first_of(folded(row), ("position", "order", "sortorder", "number")))
    return int(written[:9]) if written.isascii() and written.isdigit() else 0
