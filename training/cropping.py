"""An automatic stand-in for boxes drawn around the food."""

import numpy as np
from PIL import Image

SIDE = 64
TRIMMED_SHARE = 0.05


def food_box(photo: Image.Image) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the part that is colourful and textured, as plates and tables seldom are."""
    _, saturation, value = np.moveaxis(np.asarray(photo.resize((SIDE, SIDE)).convert("HSV"), dtype=float), 2, 0)
    chroma = saturation * value / 255
    interest = chroma * np.hypot(*np.gradient(chroma))
    if not interest.any():
        return 0, 0, photo.width, photo.height
    left, right = _extent(interest.sum(axis=0))
    top, bottom = _extent(interest.sum(axis=1))
    return left * photo.width, top * photo.height, right * photo.width, bottom * photo.height


def _extent(profile: np.ndarray) -> tuple[float, float]:
    first, last = np.searchsorted(profile.cumsum() / profile.sum(), [TRIMMED_SHARE, 1 - TRIMMED_SHARE])
    return first / SIDE, (last + 1) / SIDE
