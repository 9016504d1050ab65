"""Photos that are one picture though resized, recompressed, brightened or trimmed a little."""

from collections.abc import Iterator

import imagehash
import numpy as np
from PIL import Image

from pipelines.dataset.duplicates.neighbours import join_neighbours

SIDE = 12
SIZE = 8 + SIDE * SIDE * 3

# The more bits two hashes differ in, the more closely the thumbnails must correlate.
MIN_CORRELATION_BY_BITS = np.array([0.90] * 9 + [0.95] * 4)
MAX_COLOUR_DIFFERENCE = 5.0
MIN_CONTRAST = 4.0  # The hash of a nearly flat picture is noise, so those match by their bytes alone.
ORDERS = 48
WINDOW = 8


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
    light = (pixels[..., 0] + pixels[..., 1] + pixels[..., 2]) / 3  # Far faster than a mean over so short an axis
    colour = pixels - light[..., None]
    light -= light.mean(axis=2, keepdims=True)
    contrast = light.std(axis=2)
    correlated = (light[0] * light[1]).mean(axis=1) >= min_correlation * contrast[0] * contrast[1]
    same_colours = np.abs(colour[0] - colour[1]).mean(axis=(1, 2)) <= MAX_COLOUR_DIFFERENCE
    return np.asarray(correlated & same_colours & (contrast.min(axis=0) >= MIN_CONTRAST))


def fingerprint(image: Image.Image) -> bytes:
    small = image.resize((64, 64), Image.Resampling.BOX)
    return np.packbits(imagehash.phash(small).hash).tobytes() + small.resize((SIDE, SIDE)).tobytes()
