"""The one photo decoder, and the store that keeps each photo once under its content hash."""

import hashlib
import io
import re
import warnings
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image, ImageOps
from pillow_heif import register_heif_opener

from pipelines.errors import DishlensError
from pipelines.store.files import replacing
from pipelines.store.reasons import Reason
from pipelines.store.workspace import Workspace

MAX_BYTES = 64 * 2**20
MAX_PIXELS = 120_000_000
FULL_SIZE = "full_size"  # In a decoded photo's `info`: its upright size, before any reduction
STORED_PATH = re.compile(r"photos/[0-9a-f]{2}/[0-9a-f]{64}\.[a-z]+")
SHOWN_SIDE = 480  # Of a recipe's photo on a page
QUARTER_TURNS = (5, 6, 7, 8)  # Of the EXIF orientations

PhotoFile = Path | bytes  # A file, or its content

# The formats that we open, with the ending that each is stored under. Pillow knows more, but some of those
# (EPS) start another program.
ENDINGS = {
    "JPEG": "jpg",
    "PNG": "png",
    "WEBP": "webp",
    "AVIF": "avif",
    "HEIF": "heic",
    "GIF": "gif",
    "BMP": "bmp",
    "TIFF": "tif",
    "PSD": "psd",
}

register_heif_opener()
# Pillow warns of large photos and odd metadata. We have a limit of our own, and use only the pixels.
warnings.filterwarnings("ignore", module=r"PIL\.")


class PhotoError(DishlensError):
    """The bytes are not a usable photo."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def decode_photo(data: bytes, at_least: int | None = None) -> Image.Image:
    """Decode a whole photo, known by its content, to upright RGB on white.

    With `at_least`, a large JPEG is decoded at a reduced size whose sides are still that long.
    """
    return _decode(_open(data), at_least)


def _decode(image: Image.Image, at_least: int | None) -> Image.Image:
    try:
        size = image.size
        if at_least:
            image.draft("RGB", (at_least, at_least))
        image.load()
        is_turned = _turn_upright(image)
        photo = _to_rgb(image)
        photo.info[FULL_SIZE] = size[::-1] if is_turned else size
        return photo
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged files.
        raise PhotoError(Reason.PHOTO_UNREADABLE, f"the photo is damaged or cut off ({error})") from error


def read_photo(file: PhotoFile, at_least: int | None = None) -> Image.Image:
    """Decode the photo in a file. Errors name the file."""
    try:
        return decode_photo(file if isinstance(file, bytes) else photo_bytes(file), at_least)
    except PhotoError as error:
        name = "this file" if isinstance(file, bytes) else file
        raise PhotoError(error.reason, f"Cannot use {name}: {error}.") from error


def read_thumbnail(file: PhotoFile, side: int) -> Image.Image:
    """The photo, shrunk to fit a square of that side."""
    photo = read_photo(file, at_least=side)
    photo.thumbnail((side, side))
    return photo


def as_jpeg(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=88)
    return file.getvalue()


def photo_bytes(path: Path) -> bytes:
    try:
        _require_size(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError as error:
        raise PhotoError(Reason.PHOTO_MISSING, "there is no such file; check the path") from error
    except OSError as error:
        raise PhotoError(Reason.PHOTO_UNREADABLE, f"the file cannot be read ({error.strerror})") from error


def store_photo(workspace: Workspace, data: bytes) -> str:
    """Keep `data` if it decodes, and return its path relative to the workspace."""
    digest = hashlib.sha256(data).hexdigest()
    image = _open(data)
    ending = ENDINGS.get(image.format or "", "jpg")  # Phones write MPO, a JPEG with more frames.
    relative = f"photos/{digest[:2]}/{digest}.{ending}"
    path = workspace.root / relative
    if not (path.exists() and path.read_bytes() == data):
        _decode(image, at_least=32)
        # A flush per photo would dominate an import. The gate checks every hash, and a new import mends the file.
        with replacing(path, durable=False) as aside:
            aside.write_bytes(data)
    return relative


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise PhotoError(Reason.PHOTO_TOO_LARGE, f"the photo is over {MAX_BYTES // 2**20} MiB")


def _open(data: bytes) -> Image.Image:
    _require_size(len(data))
    too_large = PhotoError(Reason.PHOTO_TOO_LARGE, f"the photo has over {MAX_PIXELS:,} pixels")
    try:
        image = Image.open(io.BytesIO(data), formats=list(ENDINGS))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except Exception as error:
        raise PhotoError(Reason.PHOTO_UNREADABLE, f"it is not a photo in one of {', '.join(ENDINGS)}") from error
    if image.width * image.height > MAX_PIXELS:
        raise too_large
    return image


def is_upright(data: bytes) -> bool:
    """Whether the photo is the right way up for a reader that ignores EXIF."""
    with suppress(Exception):
        return _open(data).getexif().get(ExifTags.Base.Orientation) not in range(2, 9)
    return True


def _turn_upright(image: Image.Image) -> bool:
    """Whether its width and height have changed places."""
    orientation = None
    with suppress(Exception):  # Damaged EXIF data does not spoil the pixels.
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        ImageOps.exif_transpose(image, in_place=True)
    return orientation in QUARTER_TURNS


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
