"""Whether one photo is another, mirrored, grey or cropped: lay it over the other in each way, and compare detail."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from PIL import Image

SIDE = 96
ROUGH, FINE = 12, 32  # The sides at which a crop is found, and at which it is then fitted and judged
STEP = 0.05
MOST_CUT = 0.4  # Of the width, and of the height
MIN_ROUGH_CORRELATION = 0.7
MIN_DETAIL_CORRELATION = 0.7
STRONG_EDGE = 8.0  # In levels out of 255. A stronger one counts little more.
MAX_AREA_OF_A_CROP = 0.95


@dataclass(frozen=True)
class Placement:
    """How one picture lies on another."""

    mirrored: bool
    cropped: bool


def thumbnail(photo: Image.Image) -> np.ndarray:
    return np.asarray(photo.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def _resamplers(spans: np.ndarray, side: int) -> np.ndarray:
    """(spans, side, SIDE): for each start and end, as shares of an axis, the matrix that scales that part to `side`."""
    start, end = SIDE * spans.T[:, :, None, None]
    width = (end - start) / side
    distance = np.abs(np.arange(0.5, SIDE) - start - width * np.arange(0.5, side)[:, None])
    weights = np.maximum(1 - distance / width, 1e-9).astype(np.float32)
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


_CUTS = np.arange(0, MOST_CUT + STEP / 2, STEP)
_SPANS = np.array([(first, 1 - last) for first, last in product(_CUTS, _CUTS) if first + last < MOST_CUT + STEP / 2])
_NUDGES = np.array(list(product((0, -1, 1), repeat=2)))
_ROUGH = _resamplers(_SPANS, ROUGH)
_ALL_ROUGH, _ALL_FINE = _ROUGH[0], _resamplers(_SPANS[:1], FINE)[0]


class Overlay:
    """A thumbnail, ready to have others laid on it."""

    def __init__(self, whole: np.ndarray) -> None:
        self._whole = whole.astype(np.float32)
        self._rough = _standardised(self._crops(_ROUGH, _ROUGH))

    def place(self, part: np.ndarray) -> Placement | None:
        """None unless that thumbnail shows this picture, or a part of it."""
        sides = np.stack([part, part[:, ::-1]]).astype(np.float32)
        rough = self._rough @ _standardised(_ALL_ROUGH @ sides @ _ALL_ROUGH.T).T  # (down, across, mirrored)
        if rough.max() < MIN_ROUGH_CORRELATION:
            return None
        down, across, mirrored = np.unravel_index(rough.argmax(), rough.shape)
        correlation, box = self._refine(_SPANS[[down, across]], _detail(_ALL_FINE @ sides[mirrored] @ _ALL_FINE.T))
        if correlation < MIN_DETAIL_CORRELATION:
            return None
        return Placement(bool(mirrored), bool(np.diff(box).prod() < MAX_AREA_OF_A_CROP))

    def _refine(self, box: np.ndarray, detail: np.ndarray) -> tuple[float, np.ndarray]:
        """Move the box's four edges in ever smaller steps, to where its detail fits best."""
        for step in (STEP / 2, STEP / 4, STEP / 8):
            down, across = (box[:, None] + step * _NUDGES).clip(0, 1)
            scores = _detail(self._crops(_resamplers(down, FINE), _resamplers(across, FINE))) @ detail
            row, column = np.unravel_index(scores.argmax(), scores.shape)
            box = np.stack([down[row], across[column]])
        return float(scores.max()), box

    def _crops(self, down: np.ndarray, across: np.ndarray) -> np.ndarray:
        """(down, across, side, side): the picture under each pair of resamplers."""
        side = down.shape[1]
        crops = down.reshape(-1, SIDE) @ self._whole @ across.reshape(-1, SIDE).T
        return np.asarray(crops.reshape(len(down), side, len(across), side).swapaxes(1, 2))


def _standardised(pictures: np.ndarray) -> np.ndarray:
    """Vectors whose products are correlations. That of a flat picture is zero."""
    flat = pictures.reshape(*pictures.shape[:-2], -1)
    flat = flat - flat.mean(axis=-1, keepdims=True)
    return np.asarray(flat / np.sqrt(np.einsum("...i,...i", flat, flat) + 1)[..., None])


def _detail(p: np.ndarray) -> np.ndarray:
    """Two plates share their light and shade. They do not share the crumbs, which count here as much as the rim."""
    edges = 4 * p[..., 1:-1, 1:-1] - p[..., :-2, 1:-1] - p[..., 2:, 1:-1] - p[..., 1:-1, :-2] - p[..., 1:-1, 2:]
    return _standardised(edges / (np.abs(edges) + STRONG_EDGE))
