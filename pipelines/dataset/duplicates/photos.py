"""Photos that are one picture though resized, recompressed, brightened or trimmed a little."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import imagehash
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image

from pipelines.dataset.duplicates.neighbours import join_equal, join_neighbours
from pipelines.progress import track
from pipelines.store.ledger import Ledger
from pipelines.store.photos import PhotoError, read_photo
from pipelines.store.tables import TEXT, Column, Table
from pipelines.store.workspace import Workspace

SIDE = 12
SIZE = 8 + SIDE * SIDE * 3


class FingerprintTable(Table):
    photo = Column[str](TEXT, "The photo's path.")
    fingerprint = Column[bytes](pa.binary(SIZE), "Its 64-bit perceptual hash, then a small RGB thumbnail.")


PHOTOS_PER_PART = 20_000

# The more bits two hashes differ in, the more closely the thumbnails must correlate.
MIN_CORRELATION_BY_BITS = np.array([0.90] * 9 + [0.95] * 4)
MAX_COLOUR_DIFFERENCE = 5.0
MIN_CONTRAST = 4.0  # The hash of a nearly flat picture is noise, so those match by their bytes alone.
ORDERS = 48
WINDOW = 8


def join_same_photos(workspace: Workspace, groups: np.ndarray, photos: Sequence[str]) -> np.ndarray:
    """Put rows that show the same picture in one group."""
    numbers: dict[str, int] = {}
    number_of_row = np.array([numbers.setdefault(photo, len(numbers)) for photo in photos], np.intp)
    return join_equal(groups, same_pictures(fingerprints(workspace, list(numbers)))[number_of_row])


def same_pictures(prints: np.ndarray) -> np.ndarray:
    """A group number for each fingerprint."""
    hashes = prints[:, :8].copy().view(np.uint64).ravel()

    def same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        bits = np.bitwise_count(hashes[first] ^ hashes[second])
        close = bits < len(MIN_CORRELATION_BY_BITS)
        thumbnails = prints[first[close], 8:], prints[second[close], 8:]
        close[close] = _look_alike(*thumbnails, MIN_CORRELATION_BY_BITS[bits[close]])
        return close

    return join_neighbours(np.arange(len(prints)), _orders(prints[:, :8]), WINDOW, same)


def _orders(hashes: np.ndarray) -> Iterator[np.ndarray]:
    """Sorted by shuffled bits, two hashes that differ in few bits are neighbours in some of the orders."""
    bits = np.unpackbits(hashes, axis=1)
    random = np.random.default_rng(0)
    for _ in range(ORDERS):
        shuffled = np.packbits(bits.take(random.permutation(64), axis=1), axis=1)
        yield np.argsort(shuffled.view(np.uint64).ravel(), kind="stable")


def _look_alike(first: np.ndarray, second: np.ndarray, min_correlation: np.ndarray) -> np.ndarray:
    """The hash sees only coarse light and shade, which two dishes on white plates share. Thumbnails settle it."""
    pixels = np.stack([first, second]).reshape(2, -1, SIDE * SIDE, 3).astype(np.float32)
    light = pixels.mean(axis=3)
    colour = pixels - light[..., None]
    light -= light.mean(axis=2, keepdims=True)
    contrast = light.std(axis=2)
    correlated = (light[0] * light[1]).mean(axis=1) >= min_correlation * contrast[0] * contrast[1]
    same_colours = np.abs(colour[0] - colour[1]).mean(axis=(1, 2)) <= MAX_COLOUR_DIFFERENCE
    return np.asarray(correlated & same_colours & (contrast.min(axis=0) >= MIN_CONTRAST))


def fingerprint(image: Image.Image) -> bytes:
    small = image.resize((64, 64), Image.Resampling.BOX)
    return np.packbits(imagehash.phash(small).hash).tobytes() + small.resize((SIDE, SIDE)).tobytes()


def fingerprints(workspace: Workspace, photos: Sequence[str]) -> np.ndarray:
    """A row of bytes per photo, computed once and then cached. It is all zeros where the file is unreadable."""
    cache = Ledger(workspace.root / "cache" / "fingerprints-1", FingerprintTable.schema)
    with workspace.lock("fingerprints"):
        known = set(cache.read(["photo"])["photo"].to_pylist())
        _add(cache, workspace.root, [photo for photo in photos if photo not in known])
        cached = cache.read()
    rows = pc.index_in(pa.array(photos, TEXT), cached["photo"])
    found = cached["fingerprint"].take(rows).fill_null(bytes(SIZE)).combine_chunks()
    return np.frombuffer(found.buffers()[1], np.uint8, len(photos) * SIZE).reshape(-1, SIZE)


def _add(cache: Ledger, root: Path, photos: list[str]) -> None:
    def compute(photo: str) -> dict[str, object] | None:
        try:
            return {"photo": photo, "fingerprint": fingerprint(read_photo(root / photo, at_least=128))}
        except PhotoError:  # The gate reports it, with the rows that it touches.
            return None

    rows = []
    with ThreadPoolExecutor(4) as pool:
        batches = (pool.map(compute, photos[start : start + 512]) for start in range(0, len(photos), 512))
        for row in filter(None, track(chain.from_iterable(batches), "Fingerprinting photos", len(photos))):
            rows.append(row)
            if len(rows) == PHOTOS_PER_PART:
                cache.append(rows)
                rows = []
    cache.append(rows)
