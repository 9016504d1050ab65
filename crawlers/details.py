"""What a source says of a recipe beside its text. Pages and tables share this one reading."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from crawlers import quantities

LONGEST_NAME = 200
DEEPEST = 32
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
# Where an object, such as a Person or a QuantitativeValue of schema.org, has its value
VALUE_KEYS = ("ratingValue", "minValue", "value", "name", "alternateName", "@value")

Names = Mapping[str, Sequence[str]]

# A column repeats a few values very often.
_minutes, _servings, _rating = map(lru_cache(4096), (quantities.minutes, quantities.servings, quantities.rating))


def read_details(fields: Mapping[str, Any], names: Names) -> dict[str, Any]:
    """The raw recipe's further fields that a source's own `fields` give. All that is not read goes into `extra`.

    `names` lists, for each field of ours, those of the source that may state it, best first. Beside the stored
    fields, it may have `prep_minutes` and `cook_minutes`, which stand in for a total, and the scale `best_rating`.
    """
    extra = plain(fields) or {}

    def stated(field: str) -> list[str]:
        return [name for name in names.get(field, ()) if name in extra]

    best = next((text for name in stated("best_rating") for text in texts(extra[name])), "")
    readers = {**READERS, "rating": lambda value, name: _first_rating(value, name, best)}
    details = {}
    for field, read in readers.items():
        for name in stated(field):
            if (value := read(extra[name], name)) is not None:
                details[field] = value
                del extra[name]
                break
    if "minutes" not in details:
        parts = [_part(extra, found) for found in map(stated, ("prep_minutes", "cook_minutes")) if found]
        if None not in parts and (total := sum(filter(None, parts))):
            details["minutes"] = total
    for name in stated("best_rating") if "rating" in details else ():
        del extra[name]
    return {**details, "extra": extra} if extra else details


def plain(value: Any, depth: int = 0) -> Any:
    """A value as strict JSON in UTF-8 can hold it, without its empty fields. None if nothing is left."""
    if isinstance(value, str):
        return UNSTORABLE.sub("", value).strip() or None
    if depth > DEEPEST or value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, Mapping):
        parts = ((UNSTORABLE.sub("", str(name)), plain(part, depth + 1)) for name, part in value.items())
        return {name: part for name, part in parts if part is not None} or None
    if isinstance(value, list | tuple):
        return [plain(part, depth + 1) for part in value] or None
    return value if isinstance(value, int | float) else str(value)


def texts(value: Any, keys: Sequence[str] = VALUE_KEYS) -> Iterator[str]:
    """Each text that a plain value offers: it may be a list, or an object."""
    if isinstance(value, list):
        for item in value:
            yield from texts(item, keys)
    elif isinstance(value, dict):
        for text in texts(next((value[key] for key in keys if key in value), None), keys):
            yield f"{text} {value['unitText']}" if "unitText" in value else text
    elif value is not None and not isinstance(value, bool):
        yield " ".join(str(value).split())


@lru_cache(1024)
def language_code(written: str) -> str | None:
    """The code without script or region, for a tag such as `en-US` or `deu`, or a name such as `English` or `中文`."""
    import langcodes

    found = None
    if tag := re.match(r"([a-zA-Z]{2,3})(?:[-_,;]|$)", written):
        found = langcodes.get(tag[1])
    elif len(written) < 40:
        with suppress(LookupError):
            found = langcodes.find(written)
    code = found.prefer_macrolanguage().language if found and found.is_valid() else None
    return None if code in ("mul", "mis", "zxx") else code


def _first(values: Iterator[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _names(value: Any, _: str) -> str | None:
    """Sites also put a link or a whole paragraph where a name belongs."""
    found = (text for text in texts(value) if len(text) <= LONGEST_NAME and not WEB_ADDRESS.match(text))
    return ", ".join(dict.fromkeys(found)) or None


def _first_rating(value: Any, name: str, best: str) -> float | None:
    if isinstance(value, dict):
        best = next(texts(value.get("bestRating")), best)
    return _first(_rating(text, name, best) for text in texts(value))


def _part(fields: Mapping[str, Any], names: Sequence[str]) -> float | None:
    return _first(_minutes(text, name) for name in names for text in texts(fields[name]))


READERS: dict[str, Callable[[Any, str], Any]] = {
    "language": lambda value, _: _first(map(language_code, texts(value))),
    "cuisine": _names,
    "author": _names,
    "license": lambda value, _: ", ".join(texts(value, ("name", "url", "@id"))) or None,
    "servings": lambda value, _: _first(map(_servings, texts(value))),
    "minutes": lambda value, name: _part({name: value}, [name]) or None,  # Sites write PT0M where they have no time.
    "photo_url": lambda value, _: next(filter(WEB_ADDRESS.match, texts(value, ("url", "src", "path"))), None),
}
