"""All that a build needs of each photo, from one decode, which is cached."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.dataset import pixels
from pipelines.dataset.duplicates.photos import SIZE, fingerprint, same_pictures
from pipelines.progress import track
from pipelines.store.ledger import Ledger
from pipelines.store.photos import FULL_SIZE, PhotoError, read_photo
from pipelines.store.tables import TEXT, Column, Table
from pipelines.store.workspace import Workspace

CACHE = "cache/fingerprints-2"  # Raise the number with any change to what is measured.
PHOTOS_PER_PART = 20_000


class PhotoTable(Table):
    photo = Column[str](TEXT, "The photo's path.")
    fingerprint = Column[bytes](pa.binary(SIZE), "Its 64-bit perceptual hash, then a small RGB thumbnail.")
    width = Column[int](pa.int32(), "In pixels, upright.")
    height = Column[int](pa.int32(), "In pixels, upright.")
    blank = Column[bool](pa.bool_(), "Whether it is all one colour.")
    sharpness = Column[float](pa.float32(), "How steep its strongest edges are.")


class Measures(NamedTuple):
    width: int
    height: int
    sharpness: float


class PhotoFacts:
    """Of these photos of the workspace. An unreadable one has no size, and is neither blank nor like any other."""

    def __init__(self, workspace: Workspace, photos: Iterable[str]) -> None:
        self._rows = {photo: row for row, photo in enumerate(dict.fromkeys(photos))}
        cache = Ledger(workspace.root / CACHE, PhotoTable.schema)
        with workspace.lock("fingerprints"):
            cache.drop_unreadable()
            known = set(cache.read(["photo"])["photo"].to_pylist())
            _add(cache, workspace.root, [photo for photo in self._rows if photo not in known])
            cached = cache.read()
        self._table = cached.take(pc.index_in(pa.array(list(self._rows), TEXT), cached["photo"]))
        self._measures = [self._table[name].fill_null(0).to_pylist() for name in Measures._fields]
        self.blank = set(self._table["photo"].filter(self._table["blank"]).to_pylist())

    def measures(self, photo: str) -> Measures:
        row = self._rows[photo]
        return Measures(*(values[row] for values in self._measures))

    def columns(self, photo: str) -> dict[str, Any]:
        """Those of the dataset that describe the photo."""
        width, height, sharpness = self.measures(photo)
        if not width:
            return {}
        return {"photo_width": width, "photo_height": height, "flags": pixels.flags_of(width, height, sharpness)}

    def pictures(self, photos: Iterable[str]) -> np.ndarray:
        """A number for each photo, shared by those that show the same picture."""
        numbers: dict[int, int] = {}
        number_of_photo = [numbers.setdefault(self._rows[photo], len(numbers)) for photo in photos]
        found = self._table["fingerprint"].take(list(numbers)).fill_null(bytes(SIZE)).combine_chunks()
        prints = np.frombuffer(found.buffers()[1], np.uint8, len(found) * SIZE).reshape(-1, SIZE)
        return same_pictures(prints)[number_of_photo]


def _add(cache: Ledger, root: Path, photos: list[str]) -> None:
    def compute(photo: str) -> dict[str, object] | None:
        try:
            image = read_photo(root / photo, at_least=pixels.DECODED_SIDE)
        except PhotoError:  # The gate reports it, with the rows that it touches.
            return None
        size = dict(zip(("width", "height"), image.info[FULL_SIZE], strict=True))
        return {"photo": photo, "fingerprint": fingerprint(image), **size, **pixels.measure(image)}

    rows = []
    with ThreadPoolExecutor(4) as pool:
        batches = (pool.map(compute, photos[start : start + 512]) for start in range(0, len(photos), 512))
        for row in filter(None, track(chain.from_iterable(batches), "Reading photos", len(photos))):
            rows.append(row)
            if len(rows) == PHOTOS_PER_PART:
                cache.append(rows)
                rows = []
    cache.append(rows)
