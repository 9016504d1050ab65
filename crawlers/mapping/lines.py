"""A recipe's title, ingredient lines and steps, however a record holds them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crawlers.mapping.amounts import NUMBER_KEYS, UNIT_KEYS, amount_in
from crawlers.mapping.cells import CellError, MultiColumnValue, first_of, folded, optional_text, text, unquote
from crawlers.mapping.html_text import unescaped, without_html
from crawlers.mapping.splitting import (
    BARE_AMOUNT,
    NUMBER,
    is_glued,
    split_ingredients,
    split_item,
    split_lines,
    split_lone_item,
)

# The keys of an ingredient or a step that is an object, folded as the names of columns are, best first
LINE_KEYS = ("text", "original", "originaltext", "originalstring", "line", "raw", "rawtext", "display", "displaytext")
NAME_KEYS = ("name", "ingredient", "ingredientname", "item", "food", "product", "名称", "食材", "用料")
LABEL_KEYS = ("title", "description", "label")
NOTE_KEYS = ("note", "notes", "preparation", "comment")
STEP_KEYS = ("text", "instruction", "step", "direction", "displaytext", "content", "body", "description", "value")
LIST_KEYS = ("items", "itemlistelement", "list", "set", "lines", "li")
SECTION_KEYS = ("ingredients", "recipeingredient", "ingredientlines", "components", *LIST_KEYS)
STEP_SECTION_KEYS = ("steps", "instructions", "directions", *LIST_KEYS, "item")
ABOUT_KEYS = re.compile(r".*id|type|context|language|position|order|index|number|sort.*|slug|url|image|.*edat")
HEADING = re.compile(r"[0-9]+|.*[:：]|ingredient.*|for .*|[主辅调配]料", re.IGNORECASE)
NESTED = (list, tuple, dict)


def label(value: Any) -> str | None:
    """A title, on one line."""
    return " ".join(unescaped(text(value) or "").split()) or None


def category(value: Any) -> str | None:
    return unescaped(optional_text(value) or "") or None


def ingredient_lines(value: Any) -> list[str]:
    if isinstance(value, MultiColumnValue):
        return [line for cell in value for line in ingredient_lines(cell)]
    value = unquote(value)
    if not isinstance(value, NESTED):
        lines = split_ingredients(without_html(optional_text(value) or ""))
    elif len(lines := _plain_items(value) or _cleaned(_ingredients(value), split_item)) == 1:
        lines = split_lone_item(lines[0])
    if len(lines) == 1 and is_glued(lines[0]):
        raise CellError(f"the ingredients are run together, with nothing between them: {lines[0][:60]}")
    return lines


def steps(value: Any) -> list[str]:
    if isinstance(value, MultiColumnValue):
        return [step for cell in value for step in steps(cell)]
    try:
        value = unquote(value)
    except CellError:  # Steps are prose, which may well open with a bracket.
        value = str(value)
    if not isinstance(value, NESTED):
        return split_lines(without_html(optional_text(value) or ""))
    return _plain_items(value) or _cleaned(_steps(value), lambda step: [step])


def _plain_items(value: Any) -> list[str] | None:
    """The items of a list of plain texts, which nearly every list is, so kept quick."""
    try:
        whole = " ".join(value) if isinstance(value, list) else "<"
    except TypeError:
        return None
    if not whole.isprintable() or "<" in whole or "=" in whole or "{" in whole or ("&" in whole and ";" in whole):
        return None
    return [item for each in value if (item := each.strip())]


def _cleaned(values: Iterator[Any], split: Any) -> list[str]:
    """An item is cut at its tags, or by `split`."""
    found: list[str] = []
    for item in filter(None, map(text, (value for value in values if not isinstance(value, bool)))):
        plain = without_html(item)
        found += split_lines(plain) if plain.count("\n") > item.count("\n") else filter(None, split(plain))
    return found


def _ingredients(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from _from_object(value)
    elif not isinstance(value, list | tuple):
        yield from _ingredients(inner) if isinstance(inner := _printed_object(value), dict) else [value]
    elif isinstance(value, tuple) and not any(isinstance(part, NESTED) for part in value):
        yield _joined(value)  # ("盐", "适量")
    elif _are_cells(value):
        yield from map(_joined, value)
    elif _have_placeholder_amounts(value):
        yield from (first_of(folded(item), NOTE_KEYS) for item in value)
    elif _have_unknown_keys(value):
        yield from (_joined([part for key, part in folded(item).items() if _says(key, part)]) for item in value)
    else:
        for item in value:
            yield from _ingredients(item)


def _printed_object(value: Any) -> Any:
    try:
        return unquote(value) if isinstance(value, str) and value.startswith("{") else None
    except CellError:
        return None


def _joined(parts: Sequence[Any]) -> str:
    return " ".join(filter(None, map(text, parts)))


def _says(key: str, part: Any) -> bool:
    return not isinstance(part, bool) and not ABOUT_KEYS.fullmatch(key)


def _are_cells(items: Sequence[Any]) -> bool:
    """Whether each inner list is one ingredient, as in [["2 cups", "flour"], ["", "salt"]], and not a section."""
    if not all(isinstance(item, list) and not any(isinstance(part, NESTED) for part in item) for item in items):
        return False
    with_amount = sum(any(BARE_AMOUNT.fullmatch(text(part) or "") for part in item) for item in items)
    return with_amount * 3 >= len(items) and all(len(item) <= 4 for item in items)


def _have_placeholder_amounts(items: Sequence[Any]) -> bool:
    """An app that has not parsed the lines keeps each as a note, with no food, and an amount of 1 by default."""
    fields = [folded(item) if isinstance(item, dict) else {} for item in items]
    return any(map(amount_in, fields)) and all(
        amount_in(each) in ("", "1")
        and first_of(each, NOTE_KEYS)
        and not first_of(each, NAME_KEYS)
        and each.get("disableamount") is not False
        for each in fields
    )


def _have_unknown_keys(items: Sequence[Any]) -> bool:
    """Keys that every item has are the names of its parts, as in {"menge": …, "zutat": …}, and no foods."""
    if len(items) < 2 or not all(isinstance(item, dict) and item.keys() == items[0].keys() for item in items):
        return False
    known = folded(items[0]).keys() & {*LINE_KEYS, *NAME_KEYS, *LABEL_KEYS, *NOTE_KEYS, *NUMBER_KEYS, *UNIT_KEYS}
    return not known and not any(isinstance(part, NESTED) for item in items for part in item.values())


def _from_object(value: Mapping[Any, Any]) -> Iterator[Any]:
    """A section that holds a list, a line, an amount with a name, or a map."""
    fields = folded(value)
    if fields.get("isheader") or fields.get("isheading"):
        return
    nested = {key: part for key, part in fields.items() if isinstance(part, list | dict) and part}
    name = first_of(fields, NAME_KEYS if "food" in fields else (*NAME_KEYS, *LABEL_KEYS))
    if section := first_of(nested, SECTION_KEYS):
        yield from _ingredients(section)
    elif _are_columns(fields):
        yield from _ingredients([dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)])
    elif line := _line(fields, name):
        yield from _ingredients(line)
    elif name and not any(isinstance(part, list) and isinstance(part[0], dict) for part in nested.values()):
        yield from _named(fields, name)
    elif "value" in fields and not name:
        yield from _ingredients(fields["value"])
    elif amount := amount_in(fields):
        others = (part for key, part in fields.items() if key not in (*NUMBER_KEYS, *UNIT_KEYS) and _says(key, part))
        rest = [name] if name else [part for part in others if isinstance(part, str)]
        yield _joined([amount, *rest]) if _joined(rest) else None
    elif nested and (name or not all(_says(key, part) for key, part in fields.items()) or len(fields) == 2):
        yield from _ingredients(list(nested.values()))
    elif not fields.keys() & {*LINE_KEYS, *NAME_KEYS, *SECTION_KEYS, *NOTE_KEYS, "type", "id"}:
        yield from _from_map(value)


def _are_columns(fields: Mapping[str, Any]) -> bool:
    """{"name": [...], "amount": [...]}, as Hugging Face `datasets` stores a sequence of objects."""
    lengths = {len(part) if isinstance(part, list) else 0 for part in fields.values()}
    return len(lengths) == 1 and lengths != {0} and bool(fields.keys() & {*NAME_KEYS, *LINE_KEYS})


def _line(fields: Mapping[str, Any], name: Any) -> Any:
    """The whole line, if the object has it."""
    note = first_of(fields, NOTE_KEYS)
    if fields.get("disableamount") and (note or fields.get("originaltext")):
        return note or fields["originaltext"]
    amount = amount_in(fields)
    if isinstance(note, str) and not name and (not amount or (amount == "1" and NUMBER.match(note))):
        return first_of(fields, ("text", "original", "originaltext")) or note
    line = first_of(fields, LINE_KEYS)
    if isinstance(line, str) and amount and not name and "text" in fields and not NUMBER.search(line):
        return f"{amount} {line}" if amount not in line else line
    return line


def _named(fields: Mapping[str, Any], name: Any) -> Iterator[Any]:
    amount = "" if fields.get("noamount") or fields.get("disableamount") else amount_in(fields)
    note = first_of(fields, NOTE_KEYS)
    note = text(note) if isinstance(note, str) else None
    if not (amount or note):
        yield from _ingredients(name)
    elif not amount.endswith("section"):
        food = next(filter(None, map(text, _ingredients(name))), "")
        line = food if f"{food} ".startswith(f"{amount} ") else f"{amount} {food}"
        yield f"{line}, {note}" if note else line


def _from_map(value: Mapping[Any, Any]) -> Iterator[Any]:
    """A key is a food, as in {"盐": "适量"}, or a heading or a number, which is no part of a line."""
    for key, part in value.items():
        written = None if isinstance(part, NESTED) else text(part) or ""
        if isinstance(part, dict) and not first_of(folded(part), NAME_KEYS) and (amount := amount_in(folded(part))):
            yield f"{amount} {key}"
        elif written is None or str(key).isdigit():
            yield from _ingredients(part)
        elif (HEADING.fullmatch(str(key)) and not BARE_AMOUNT.fullmatch(written)) or len(split_lone_item(written)) > 1:
            yield from split_ingredients(without_html(written))
        else:
            yield _joined([key, written])


def _steps(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _steps(item)
    elif not isinstance(value, dict):
        yield value
    else:
        fields = folded(value)
        said = {key: part for key, part in fields.items() if not str(part).isdigit()}  # {"step": 1, …}
        order = ("text", *STEP_SECTION_KEYS, *STEP_KEYS, "name", "title")
        if fields.keys() & set(order):
            yield from _steps(first_of(said, order))
        else:
            yield from _steps([part for key, part in said.items() if _says(key, part)])
