"""The part of a photo that a backbone sees."""

import numpy as np
from PIL import Image

from training.options import EncoderSpec

SIDE = 64
TRIMMED_SHARE = 0.05

Box = tuple[float, float, float, float]  # Left, top, right and bottom


def seen_box(photo: Image.Image, spec: EncoderSpec) -> Box:
    """What is scaled to the backbone's square input. Stretching a wide photo costs more than losing its sides."""
    left, top, right, bottom = food_box(photo) if spec.crop else (0, 0, *photo.size)
    if spec.framing == "whole":
        return left, top, right, bottom
    excess = ((right - left) - (bottom - top)) / 2
    across, down = max(excess, 0), max(-excess, 0)
    return left + across, top + down, right - across, bottom - down


def food_box(photo: Image.Image) -> Box:
    """A stand-in for a box drawn around the food: the colourful, textured part, as plates and tables seldom are."""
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
