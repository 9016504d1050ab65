"""Cheap checks of a photo's pixels: whether it is blank, tiny or blurred."""

import numpy as np
from PIL import Image

DECODED_SIDE = 128  # A large photo is judged with a shorter side of one to two times this, much as a model sees it.
TINY_SIDE = 64
MIN_SHARPNESS = 0.32

# In levels out of 255. Noise moves single pixels, and cancels out over a patch.
MAX_NOISE = 6.0
MAX_PATCH_RANGE = 8
PATCHES = (12, 12)


def measure(photo: Image.Image) -> dict[str, object]:
    grey = np.asarray(photo.convert("L").reduce(max(1, min(photo.size) // DECODED_SIDE)))
    return {"blank": _is_blank(photo, grey), "sharpness": min(_sharpness(grey), _sharpness(grey.T))}


def _is_blank(photo: Image.Image, grey: np.ndarray) -> bool:
    if grey[::3, ::3].std() > MAX_NOISE:
        return False
    patches = np.asarray(photo.resize(PATCHES, Image.Resampling.BOX))
    return bool(np.ptp(patches, axis=(0, 1)).max() <= MAX_PATCH_RANGE)


def _sharpness(grey: np.ndarray) -> float:
    """The steps down each column over one pixel, against those over four: 0.25 for a ramp, and 0.71 for a clean edge.

    Contrast cancels out. Fourth powers let the strongest edges decide, so a dish before a soft background is sharp.
    """
    columns = grey[:, ::3].astype(np.float32, order="C")
    near, far = (np.square(columns[step:] - columns[:-step]).ravel() for step in (1, 4))
    return float(((near @ near + 1) / (far @ far + 1)) ** 0.25)


def flags_of(width: int, height: int, sharpness: float) -> list[str]:
    """A tiny photo has too few pixels to be called sharp or blurred."""
    if min(width, height) <= TINY_SIDE:
        return ["tiny"]
    return ["blurred"] if sharpness < MIN_SHARPNESS else []
