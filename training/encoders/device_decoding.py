"""Decode and scale ordinary JPEGs on a GPU, which would otherwise wait for the processor."""

import io

import torch
from PIL import ExifTags, Image
from torch import Tensor

from training.encoders.cropping import seen_box
from training.options import EncoderSpec

MOST_PIXELS = 4_000_000  # A larger photo is cheaper to decode at reduced size, which only the processor can.
FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC)


def suits_device(data: bytes, spec: EncoderSpec, resample: int) -> bool:
    """Whether the file is a whole, upright, colour JPEG, and the encoder only scales it."""
    if spec.crop or resample not in FILTERS or not data.endswith(b"\xff\xd9"):
        return False
    try:
        header = Image.open(io.BytesIO(data), formats=["JPEG"])
        upright = header.getexif().get(ExifTags.Base.Orientation, 1) == 1
    except Exception:  # The processor's decoder will say what is wrong with it.
        return False
    return upright and header.mode == "RGB" and header.width * header.height <= MOST_PIXELS


def decode_on(device: torch.device, files: list[bytes], spec: EncoderSpec, resample: int) -> list[Tensor]:
    """Each file's (size, size, 3) bytes, as an encoder's `prepare` gives them but for rounding."""
    from torchvision.io import ImageReadMode, decode_jpeg

    streams = [torch.frombuffer(bytearray(data), dtype=torch.uint8) for data in files]
    prepared = []
    for data, pixels in zip(files, decode_jpeg(streams, ImageReadMode.RGB, device), strict=True):
        left, top, right, bottom = seen_box(Image.open(io.BytesIO(data)), spec)
        across = _weights(pixels.shape[2], left, right, spec.size, resample, device)
        down = _weights(pixels.shape[1], top, bottom, spec.size, resample, device)
        scaled = down @ (pixels.float() @ across.T).clamp_(0, 255)
        prepared.append(scaled.round_().clamp_(0, 255).byte().permute(1, 2, 0))
    return prepared


def _weights(length: int, start: float, end: float, size: int, resample: int, device: torch.device) -> Tensor:
    """(size, length): the filter that scales a stretch of a line. `interpolate` cannot start between two pixels."""
    step = (end - start) / size
    centres = start + step * (torch.arange(size, device=device) + 0.5)
    x = (torch.arange(length, device=device) + 0.5 - centres[:, None]).abs() / max(step, 1)
    if resample == Image.Resampling.BILINEAR:
        weights = (1 - x).clamp(min=0)
    else:  # Keys' cubic with a = −1/2
        weights = torch.where(x < 1, (1.5 * x - 2.5) * x * x + 1, -0.5 * (x - 1) * (x - 2).clamp(max=0) ** 2)
    return weights / weights.sum(dim=1, keepdim=True)
