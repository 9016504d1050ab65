"""JSON-LD as sites' templates write it."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

DECODER = json.JSONDecoder(strict=False)
START = re.compile(r"\{|\[\s*\{")
NEXT_VALUE = re.compile(r"[\s,;]*(?=\{|\[\s*\{)")
# A quotation mark ends a string only before what may follow one. Any other was left unescaped.
_END = r"""[ \t]*+(?:[\r\n]|$|:\s*+(?:["\[{]|-?\d|true|false|null)|[\]}]|,\s*+(?:["\[\]{}/]|-?[\d.]+\s*[,\]]|null))"""
_TEXT = rf'(?>(?:[^"\\]|\\.|"(?!{_END}))*)'
TOKEN = re.compile(rf'"(?P<text>{_TEXT})"?|//[^\n]*|/\*.*?(?:\*/|$)|,(?=\s*+[\]}},])', re.DOTALL)
ESCAPE = re.compile(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\(.)|"', re.DOTALL)


def values_in(script: str) -> list[Any]:
    """The values in a script, despite comments, trailing commas, wrong escapes and bare quotes. Else ValueError."""
    if "&quot;@type&quot;" in script:
        script = html.unescape(script)
    start = START.search(script)
    text = script[start.start() :] if start else ""
    try:
        try:
            return list(_values(text))
        except ValueError:
            return list(_values(TOKEN.sub(_mended, text)))
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def _values(text: str) -> Iterator[Any]:
    end = 0
    while gap := NEXT_VALUE.match(text, end):
        value, end = DECODER.raw_decode(text, gap.end())
        yield value


def _mended(token: re.Match[str]) -> str:
    if token["text"] is None:
        return ""
    inner = ESCAPE.sub(lambda escape: escape[1] or escape[2] or '\\"', token["text"])
    return f'"{inner}"'
