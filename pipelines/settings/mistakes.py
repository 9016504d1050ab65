"""Say where a mistake in dishlens.toml is, and what was probably meant."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import ErrorDetails

HINTS = {
    "[“”‘’]": 'Use straight quotes (") in place of curly ones.',
    r"\\": "Write a path with / in place of \\, or put it in 'single quotes'.",
    "[\u00a0\u200b\u3000]": "The line has an unusual space; type it again.",
    "[＝，：【】]": "Use the plain forms of = , : [ and ].",
    r"=\s*[^\W\d]": 'Text needs "quotes", and true and false are in lower case.',
}


def syntax_hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    lines = text.split("\n")
    line = lines[int(place[1]) - 1] if place else lines[-1]
    hint = next((f" {hint}" for pattern, hint in HINTS.items() if re.search(pattern, line)), "")
    return hint if place else f" That is line {len(lines)}.{hint}"


def explain(text: str, problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    line = _line_of(text, problem["loc"])
    place = f"line {line}: " if line else ""
    if problem["type"] == "extra_forbidden":
        return f"{place}unknown key `{key}`"
    return f"{place}`{key}`: {problem['msg'].removeprefix('Value error, ')}"


def _line_of(text: str, location: Sequence[str | int]) -> int | None:
    """The line that sets a key, or as much of its path as the file has. tomllib keeps no places, so parse in steps."""
    lines = text.split("\n")
    found, deepest, start = None, 0, 1
    for end in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):  # The text so far may end inside a list.
            depth = _depth(tomllib.loads("\n".join(lines[:end])), location)
            if depth > deepest:
                found, deepest = start, depth
            start = end + 1
    return found


def _depth(value: Any, location: Sequence[str | int]) -> int:
    if location and isinstance(value, dict) and location[0] in value:
        return 1 + _depth(value[location[0]], location[1:])
    return 0
