"""Give each recipe of a table its own key: its id, else its canonical URL, else a hash of its content."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import PureWindowsPath

from w3lib.url import canonicalize_url

from pipelines.store.files import digest_of
from pipelines.store.reasons import Reason
from pipelines.store.recipes import RawRecipe, Reject


class KeyAssigner:
    """Recipes keep a key that `is_stored` knows from an earlier import, when the table is put in another order."""

    def __init__(self, is_stored: Callable[[str], bool] = lambda key: False) -> None:
        self._is_stored = is_stored
        self._first: dict[str, tuple[str, str, str]] = {}

    def assign(self, recipe: RawRecipe | Reject, photo: str | bytes | None, table: str = "") -> RawRecipe | Reject:
        """Each `table` of a folder may number its rows from 1."""
        if isinstance(recipe, Reject):
            return recipe
        content = digest_of([recipe.words, PureWindowsPath(photo).stem.casefold() if isinstance(photo, str) else None])
        whole = digest_of([content, recipe.split, recipe.url, hash_of_bytes(photo)])
        is_anothers = recipe.key in self._first and self._first[recipe.key][2] != table
        stated = [recipe.key, *[f"{recipe.key}#{table}"] * is_anothers]
        for key in stated if recipe.key else self._choices(_canonical(recipe.url) or content, whole):
            keyed = replace(recipe, key=key)
            if key not in self._first:
                self._first[key] = (whole, recipe.origin, table)
                return keyed
            first, origin, _ = self._first[key]
            if first == whole:
                return Reject(recipe.source, recipe.origin, Reason.DUPLICATE_ROW, f"it repeats {origin}", keyed.id)
        detail = f"{origin} has the id {key[:60]!r} too"
        return Reject(recipe.source, recipe.origin, Reason.DUPLICATE_ID, detail, keyed.id)

    def _choices(self, natural: str, whole: str) -> list[str]:
        """A page may hold several recipes, and a copy may be listed under two splits: such rows get a longer key."""
        longer = f"{natural}#{whole}"
        return [longer] if self._is_stored(longer) else [natural, longer]


def hash_of_bytes(photo: object) -> str | None:
    return hashlib.sha256(photo).hexdigest() if isinstance(photo, bytes) else None


def _canonical(url: str | None) -> str | None:
    try:
        return canonicalize_url(url) if url and "/" in url else None
    except ValueError:
        return url
