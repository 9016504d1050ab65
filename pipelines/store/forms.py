"""Every form that a table's recipes have had, as hashes. By them a row is known again after an edit or a takedown."""

import re
import string
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import PurePosixPath
from typing import NamedTuple

from pipelines.store.files import digest_of
from pipelines.store.raw import RawSource
from pipelines.store.recipes import RawRecipe

# An id such as 7, r7 or 2.14, which may say no more than where the row stands
NUMBER = re.compile(r"[^0-9/]*[0-9]{1,9}(?:[._-][0-9]{1,4})*[a-z]?")
LOWER = bytes(range(256)).lower()
PUNCTUATION = (string.punctuation + string.whitespace).encode()

COLUMNS = "key, is_forgotten, own_key, title, lines, steps, photo"
# An own key names the recipe that took it last, unless that has taken another since.
HOLDERS = f"""
    SELECT {COLUMNS} FROM forms WHERE rowid IN
    (SELECT max(rowid) FROM forms GROUP BY key INTERSECT SELECT max(rowid) FROM forms GROUP BY own_key)
"""


class Form(NamedTuple):
    """A hash of each part, or None for a part that is empty or unknown."""

    own_key: int | None
    title: int | None
    lines: int | None
    steps: int | None
    photo: int | None


class KnownForm(NamedTuple):
    """Of a forgotten recipe, `key` is a hash too."""

    key: str
    is_forgotten: bool
    form: Form


def form_of(recipe: RawRecipe, photo: str | None) -> Form:
    """`photo` is the SHA-256 of the photo, or its URL."""
    lines, steps = "".join(recipe.ingredient_lines), "".join(recipe.instructions)
    own_key = recipe.own_key or recipe.key
    return Form(hash_of(own_key), _of_words(recipe.title or ""), _of_words(lines), _of_words(steps), hash_of(photo))


def hash_of(text: str | None) -> int | None:
    return _hash(text.encode(errors="surrogatepass")) if text else None


def _of_words(text: str) -> int | None:
    words = text.encode(errors="surrogatepass").translate(LOWER, PUNCTUATION)
    return _hash(words) if words else None


def _hash(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def read_forms(source: RawSource) -> Iterator[KnownForm]:
    """Oldest first. It only reads, so it serves for a source that an earlier release stored too."""
    return _select(source, f"SELECT {COLUMNS} FROM forms ORDER BY rowid") if has_forms(source) else _from_traces(source)


def has_forms(source: RawSource) -> bool:
    return source.has_rows("forms")


def begin_forms(source: RawSource) -> None:
    """Give the recipes of an earlier release their first forms."""
    if not has_forms(source):
        for known in _from_traces(source):
            record_form(source, known)


def _from_traces(source: RawSource) -> Iterator[KnownForm]:
    """Of a recipe that has left, only the key and the photo are at hand."""
    stored = source.keys()
    for key, _, photo in source.traces():
        if key not in stored:
            yield KnownForm(key, False, Form(hash_of(key), None, None, None, hash_of(_digest_in(photo))))
    for recipe in source.recipes():
        for photo in (*filter(None, [recipe.photo_url]), _digest_in(recipe.photo)):
            yield KnownForm(recipe.key, False, form_of(recipe, photo))


def _digest_in(photo: str | None) -> str | None:
    return photo and PurePosixPath(photo).stem


def holders(source: RawSource) -> Iterator[KnownForm]:
    """The latest form of each recipe that still has its own key."""
    return _select(source, HOLDERS) if has_forms(source) else iter(())


def _select(source: RawSource, query: str) -> Iterator[KnownForm]:
    return (KnownForm(row[0], bool(row[1]), Form._make(row[2:])) for row in source.connection.execute(query))


def record_form(source: RawSource, known: KnownForm) -> None:
    source.connection.execute("INSERT INTO forms VALUES (?, ?, ?, ?, ?, ?, ?)", (*known[:2], *known.form))


def forget_forms(source: RawSource, keys: list[str]) -> None:
    """They stay, so that the row is refused however it is numbered or worded. Only the key may hold words."""
    query = "UPDATE forms SET key = ?2, is_forgotten = 1 WHERE key = ?1"
    source.connection.executemany(query, [(key, digest_of([source.name, key])) for key in keys])
