"""Batches of photos as a trunk's input: whole for scoring, cropped and mirrored at random for training."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from PIL import Image

T = TypeVar("T")

SMALLEST_CROP = 0.4  # As a share of the photo's area. A smaller one would often miss the labelled ingredients.
MOST_STRETCH = 4 / 3


def resized(photo: Image.Image, size: int) -> np.ndarray:
    return np.asarray(photo.resize((size, size), Image.Resampling.BICUBIC))


def augmented(photo: Image.Image, size: int, random: np.random.Generator) -> np.ndarray:
    area, stretch = random.uniform(SMALLEST_CROP, 1), MOST_STRETCH ** random.uniform(-1, 1)
    width = photo.width * min(1, math.sqrt(area * stretch))
    height = photo.height * min(1, math.sqrt(area / stretch))
    left, top = random.uniform(0, photo.width - width), random.uniform(0, photo.height - height)
    pixels = np.asarray(photo.resize((size, size), Image.Resampling.BICUBIC, (left, top, left + width, top + height)))
    return pixels[:, ::-1] if random.random() < 0.5 else pixels


def prefetched(batches: Iterable[Iterable[T]], load: Callable[[T], np.ndarray]) -> Iterator[np.ndarray]:
    """Each batch as (B, size, size, 3) bytes. Threads decode the next while the network works on this one."""
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        ahead = None
        for batch in batches:
            ready, ahead = ahead, pool.map(load, batch)
            if ready:
                yield np.stack(list(ready))
        if ahead:
            yield np.stack(list(ahead))
