"""Photos that are one picture in different files. Their vectors propose a few pairs, and their pixels decide."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from pipelines.dataset.duplicates.neighbours import join
from pipelines.features.audit import overlay
from pipelines.features.store import StoredRows
from pipelines.progress import track
from pipelines.store.photos import read_photo
from training.food_check import unit

NEIGHBOURS = 3
MIN_COSINE = 0.7
ROWS_AT_ONCE = 2048
THUMBNAILS_KEPT = 8192
MAX_COLOUR_OF_GREY = 1.5  # The mean range of a pixel's three levels


@dataclass(frozen=True)
class Copies:
    """Photos go by their numbers."""

    groups: np.ndarray  # For each photo, a number that its copies share
    placements: dict[tuple[int, int], overlay.Placement]  # How the second of two photos lies on the first
    grey: set[int]

    @property
    def cropped(self) -> set[int]:
        return {part for (_, part), placement in self.placements.items() if placement.cropped}

    def changes(self, original: int, copy: int) -> list[str]:
        """What was done to the copy, as far as is known."""
        forth, back = self.placements.get((original, copy)), self.placements.get((copy, original))
        found = {
            "mirrored": any(each and each.mirrored for each in (forth, back)),
            "grey": copy in self.grey and original not in self.grey,
            "cropped": forth and forth.cropped,
        }
        return [change for change, is_found in found.items() if is_found]


def find_copies(files: Sequence[Path], vectors: StoredRows) -> Copies:
    grey = set()

    @lru_cache(THUMBNAILS_KEPT)
    def thumbnail(number: int) -> np.ndarray:
        photo = read_photo(files[number], at_least=overlay.SIDE)
        if np.ptp(np.asarray(photo.resize((16, 16))), axis=2).mean() <= MAX_COLOUR_OF_GREY:
            grey.add(number)
        return overlay.thumbnail(photo)

    candidates = defaultdict(set)
    for first, second in neighbours(vectors):
        candidates[first].add(second)
        candidates[second].add(first)
    placements: dict[tuple[int, int], overlay.Placement] = {}
    for whole, parts in track(candidates.items(), "Comparing photos"):
        ground = overlay.Overlay(thumbnail(whole))
        placements |= {(whole, part): found for part in parts if (found := ground.place(thumbnail(part)))}
    pairs = np.array(list(placements), np.intp).reshape(-1, 2)
    return Copies(join(np.arange(len(files)), *pairs.T), placements, grey)


def neighbours(vectors: StoredRows) -> Iterator[tuple[int, int]]:
    """Each row with its nearest few. Memory holds two blocks of rows and their cosines, however many there are."""
    count = vectors.shape[0]
    blocks = np.split(np.arange(count), range(ROWS_AT_ONCE, count, ROWS_AT_ONCE))
    for rows in track(blocks, "Finding like photos"):
        own = unit(vectors[rows])
        cosines, nearest = np.full((len(rows), NEIGHBOURS), -1, np.float32), np.zeros((len(rows), NEIGHBOURS), int)
        for others in blocks:
            block = own @ unit(vectors[others]).T
            if others is rows:
                np.fill_diagonal(block, -1)
            cosines = np.hstack([cosines, block])
            nearest = np.hstack([nearest, np.broadcast_to(others, block.shape)])
            best = cosines.argpartition(-NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
            cosines, nearest = (np.take_along_axis(each, best, axis=1) for each in (cosines, nearest))
        close = cosines >= MIN_COSINE
        yield from zip(rows[close.nonzero()[0]].tolist(), nearest[close].tolist(), strict=True)
