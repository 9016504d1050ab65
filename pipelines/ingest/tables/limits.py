"""Limits on a table, set well above real ones, so that a damaged or hostile file is refused before it fills memory."""

from collections.abc import Iterable
from typing import Any

MAX_FIELD_CHARACTERS = 1_000_000
MAX_ROW_CHARACTERS = 16_000_000
MAX_COLUMNS = 2_000
MAX_NESTING = 32
# A packed file may unpack to this size, or to this many times its own if that is more. Text packs about 5 to 1.
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_UNPACKED_RATIO = 100


def max_unpacked(packed_bytes: int) -> int:
    return max(MAX_UNPACKED_BYTES, packed_bytes * MAX_UNPACKED_RATIO)


def exceeded_limit(values: Iterable[Any], depth: int = 1) -> str | None:
    """Which limit on a field the values break, if any."""
    if depth > MAX_NESTING:
        return f"it is nested over {MAX_NESTING} levels deep"
    for value in values:
        if isinstance(value, str):
            if len(value) > MAX_FIELD_CHARACTERS:
                return f"it has a field of over {MAX_FIELD_CHARACTERS:,} characters"
        elif isinstance(value, list | dict) and (
            problem := exceeded_limit(value.values() if isinstance(value, dict) else value, depth + 1)
        ):
            return problem
    return None
