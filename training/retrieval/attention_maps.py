"""Draw where an attention layer looked."""

import math

import numpy as np
from PIL import Image, ImageEnhance

from training.encoders.cropping import seen_box
from training.errors import TrainingError
from training.options import EncoderSpec

DIMMED = 0.2  # The brightness of what gets no attention
GREYS = np.array([128, 160], dtype=np.uint8)  # Of the stripes on what the backbone did not see
STRIPES = 80  # Along the photo's longer side


def draw_attention(photo: Image.Image, p: np.ndarray, backbone: EncoderSpec) -> Image.Image:
    """The photo, with each region as bright as its share of the strongest one's attention.

    `p` is enlarged by bicubic interpolation to the part that the backbone saw. The rest has grey stripes in
    place of the photo, as any shade of the photo would read as some amount of attention.
    """
    side = math.isqrt(len(p))
    if side * side != len(p):
        raise TrainingError(f"The {len(p)} regions of {backbone.name} are not a square grid, so they cannot be drawn.")
    left, top, right, bottom = seen_box(photo, backbone)
    box = math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)
    seen = photo.crop(box)
    grid = Image.fromarray((255 * p / p.max()).round().astype(np.uint8).reshape(side, side))
    light = grid.resize(seen.size, Image.Resampling.BICUBIC)
    drawn = _stripes(*photo.size)
    drawn.paste(Image.composite(seen, ImageEnhance.Brightness(seen).enhance(DIMMED), light), box)
    return drawn


def _stripes(width: int, height: int) -> Image.Image:
    diagonals = np.add.outer(np.arange(height), np.arange(width))
    return Image.fromarray(GREYS[diagonals // math.ceil(max(width, height) / STRIPES) % 2]).convert("RGB")
