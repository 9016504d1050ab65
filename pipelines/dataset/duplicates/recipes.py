"""Recipes that are copies of each other, though retitled, reordered or lightly edited."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from pipelines.dataset.duplicates.neighbours import join_equal, join_neighbours
from pipelines.store.recipes import RawRecipe

WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
PUNCTUATION = re.compile(r"[^\w\n]+")
HASHES = 64
HASHES_PER_BAND = 4
TITLE_WORDS = 16
STEP_CHARACTERS = 600
WINDOW = 4

# MinHash signatures: the share of places in which two agree estimates the overlap (Jaccard) of their sets.
SKETCH = np.dtype(
    [
        ("names", np.uint16, HASHES),
        ("lines", np.uint16, HASHES),
        ("steps", np.uint16, HASHES),
        ("title", np.uint32, TITLE_WORDS),
        ("line_count", np.uint32),
        ("step_words", np.uint32),
        ("text", np.int64),
    ]
)
_MULTIPLIERS, _OFFSETS = np.random.default_rng(0).integers(2**63, size=(2, HASHES, 1), dtype=np.uint64) * 2 + 1


def text_hash(title: str | None, lines: Iterable[str]) -> int:
    """Equal for recipes that differ only in case, spacing and punctuation. The gate demands one split for those."""
    text = PUNCTUATION.sub("", "\n".join([title or "", *lines]).casefold())
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=50_000)
def _letters(line: str) -> str:
    return "".join(_words(line))


def _hashes(tokens: Iterable[str]) -> list[int]:
    return [zlib.crc32(token.encode()) for token in tokens]


def _signature(tokens: Iterable[str]) -> np.ndarray:
    scrambled = np.array(_hashes(tokens), np.uint64) * _MULTIPLIERS + _OFFSETS
    return np.asarray(scrambled.min(axis=1, initial=2**64 - 1) >> 32).astype(np.uint16)


def sketch(recipe: RawRecipe, names: Sequence[str]) -> bytes:
    """A few hundred bytes that stand for the recipe in comparisons."""
    lines = set(map(_letters, recipe.ingredient_lines))
    steps = _words(" ".join(recipe.instructions)[:STEP_CHARACTERS])
    title = sorted(set(_hashes(_words(recipe.title or ""))))[:TITLE_WORDS]
    signatures = _signature(names), _signature(lines), _signature(map(" ".join, pairwise(steps)))
    title += [0] * (TITLE_WORDS - len(title))
    text = text_hash(recipe.title, recipe.ingredient_lines)
    return np.array((*signatures, title, len(lines), len(steps), text), SKETCH).tobytes()


def join_copies(groups: np.ndarray, sketches: bytes | bytearray) -> np.ndarray:
    """Put copies in one group. `sketches` holds one sketch per row."""
    rows = np.frombuffer(sketches, SKETCH)
    names = np.ascontiguousarray(rows["names"])

    def same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        close = _overlap(names[first], names[second]) >= 0.55
        close[close] = _are_copies(rows[first[close]], rows[second[close]])
        return close

    return join_neighbours(join_equal(groups, rows["text"]), _orders(rows), WINDOW, same)


def _overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.count_nonzero(first == second, axis=1) / HASHES)


def _orders(rows: np.ndarray) -> Iterator[np.ndarray]:
    """Sort by each band of the names' signature. Many cakes share one, so each kind of evidence breaks ties in turn."""
    names, lines, steps = (np.ascontiguousarray(rows[field]).view(np.uint64) for field in ("names", "lines", "steps"))
    titles = rows["title"].sum(axis=1)
    for band in range(HASHES // HASHES_PER_BAND):
        yield np.lexsort(((titles, lines[:, band], steps[:, band])[band % 3], names[:, band]))
    yield np.lexsort((lines[:, 0], titles))


def _are_copies(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Equal ingredients alone prove nothing: crêpes and Yorkshire pudding have the same four."""
    names, lines, steps = (_overlap(a[field], b[field]) for field in ("names", "lines", "steps"))
    step_words = np.minimum(a["step_words"], b["step_words"])
    shared = a["title"][:, :, None] == b["title"][:, None, :]
    a_within_b = (shared.any(axis=2) | (a["title"] == 0)).all(axis=1)
    b_within_a = (shared.any(axis=1) | (b["title"] == 0)).all(axis=1)
    same_method = (step_words >= 25) & (steps >= 0.75)
    other_method = (step_words > 0) & (steps < 0.4)
    many_lines = np.minimum(a["line_count"], b["line_count"]) >= 6
    return np.asarray(
        ((a_within_b | b_within_a) & ((lines >= 0.6) | same_method))
        | (a_within_b & b_within_a & (names >= 0.8) & ~other_method)
        | ((names >= 0.8) & (lines >= 0.6) & same_method)
        | (many_lines & (lines >= 0.85) & ~other_method)
    )
