"""The photos that a record names or holds."""

import base64
import binascii
import io
import re
from collections.abc import Iterator
from typing import Any

from PIL import Image

from crawlers.mapping.cells import folded, optional_text, unquote

PHOTO_KEYS = ("bytes", "data", "base64", "path", "url", "contenturl", "src", "filename", "original", "large", "value")
# How JPEG, PNG, GIF, WebP and HEIC or AVIF files begin in base64, plain or URL-safe, and maybe printed by Python
BASE64_PHOTO = re.compile(
    r"(?:b')?(?=[/_]9j[/_]|iVBORw0KGg|R0lGOD|UklGR|AAAA.GZ0eX)([\w+/\s-]{80,}+)=*+\s*'?", re.ASCII
)
CROP = re.compile(r"-[0-9]+x[0-9]+(?=\.\w+$)")
THUMBNAIL_WIDTH = 300


def photos_in(value: Any) -> list[str | bytes]:
    """Paths, URLs or files' bytes, best first: in the record's order, but thumbnails last."""
    value = unquote(value)
    if isinstance(value, str):  # Nearly always
        return [found] if (found := optional_text(value)) else []
    photos = list(dict.fromkeys(photo for photo, _ in sorted(_photos(value), key=lambda found: found[1])))
    whole = CROP.sub("", photos[0]) if photos and isinstance(photos[0], str) else None
    return sorted(photos, key=lambda photo: photo != whole)  # WordPress lists its crops before the photo itself.


def _photos(value: Any, small: bool = False) -> Iterator[tuple[str | bytes, bool]]:
    """An object is one of schema.org's, an image of Hugging Face `datasets`, or has a photo for each size."""
    if isinstance(value, list):
        for item in value:
            yield from _photos(item, small)
    elif isinstance(value, dict):
        fields = folded(value)
        width = re.match("[0-9]{1,6}", str(fields.get("width")))
        small = small or bool(width and 0 < int(width[0]) < THUMBNAIL_WIDTH)
        parts = [fields[key] for key in PHOTO_KEYS if fields.get(key)]
        others = [part for part in value.values() if isinstance(part, dict)]
        yield from _photos(parts or others or (value.get("@id") if len(value) == 1 else None), small)
    elif not isinstance(value, bool) and (photo := value if isinstance(value, bytes) else optional_text(value)):
        yield photo, small


def width_of(photo: bytes) -> int:
    """From its header. 0 if that is not one of the web's usual formats."""
    try:
        return Image.open(io.BytesIO(photo), formats=("JPEG", "PNG", "WEBP", "GIF", "AVIF")).width
    except Exception:  # Pillow's readers raise many unrelated types on damaged files.
        return 0


def decoded(value: Any, depth: int = 3) -> Any:
    """The value with the bytes of each photo that it has in base64."""
    if isinstance(value, str) and (match := BASE64_PHOTO.fullmatch(value)):
        try:
            return base64.urlsafe_b64decode(match[1] + "==")
        except binascii.Error:
            return value
    if isinstance(value, list) and depth:
        return [decoded(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        return {key: decoded(part, depth - 1) for key, part in value.items()}
    return value
