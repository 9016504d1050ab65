"""Phrases that commands and tasks' logs share."""

from collections.abc import Mapping


def describe_counts(counts: Mapping[str, int], empty: str = "none") -> str:
    """Such as "3 no_photo, 1 no_title"."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or empty
