"""Values from pages as plain text on one line."""

import re

from parsel import Selector, SelectorList

INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ud800-\udfff]")


def one_line(value: object) -> str:
    """Printable text. Anything that is not text, as may stand anywhere in a page's JSON, gives ""."""
    return re.sub(r"\s", " ", INVISIBLE.sub("", value)).strip() if isinstance(value, str) else ""


def tidy(value: object) -> str:
    return " ".join(one_line(value).split())


def tidy_all(values: object) -> list[str]:
    return [text for value in as_list(values) if (text := tidy(value))]


def as_list(value: object) -> list:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def dig(value: object, *keys: str) -> object:
    """The value under nested keys; None where one is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(elements: Selector | SelectorList) -> str:
    """The text of the first element, with that of its children."""
    return tidy(elements.xpath("string()").get())
