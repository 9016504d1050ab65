import io

import numpy as np
import pytest
from PIL import Image

from pipelines.store.photos import FULL_SIZE, PhotoError, decode_photo, store_photo


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second.convert("RGB"), float)).mean()


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("JPEG", "L", {}),
        ("PNG", "P", {}),
        ("WEBP", "RGB", {}),
        ("AVIF", "RGB", {}),
        ("HEIF", "RGB", {}),
        ("GIF", "P", {}),
        ("TIFF", "RGB", {}),
    ],
)
def test_formats_and_colour_modes(workspace, picture, kind, mode, options):
    image = picture(0).convert(mode)
    data = encoded(image, kind, **options)
    assert difference(decode_photo(data), image) < 6
    assert (workspace.root / store_photo(workspace, data)).read_bytes() == data


def test_sixteen_bits_are_scaled_not_clipped(picture):
    grey = picture(0).convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert difference(decode_photo(encoded(deep, "PNG")), grey) < 1


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "WEBP"), ("RGBA", "GIF")])
def test_transparency_is_white(mode, kind):
    assert decode_photo(encoded(Image.new(mode, (8, 8)), kind)).getpixel((4, 4)) == (255, 255, 255)


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "AVIF", "WEBP", "PNG"])
def test_a_photo_taken_sideways_comes_out_upright(picture, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = picture(0).transpose(Image.Transpose.ROTATE_90)
    assert difference(decode_photo(encoded(sideways, kind, exif=exif.tobytes())), picture(0)) < 6


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "WEBP", "PNG", "TIFF"])
@pytest.mark.parametrize(("orientation", "size"), [(3, (320, 319)), (6, (319, 320))])
def test_the_full_upright_size_is_known_though_less_is_decoded(picture, kind, orientation, size):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(picture(0, (320, 319)), kind, exif=exif.tobytes())
    assert decode_photo(data, at_least=32).info[FULL_SIZE] == decode_photo(data).size == size


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_a_cut_off_photo_is_refused(workspace, picture, kind):
    data = encoded(picture(0), kind)
    with pytest.raises(PhotoError) as refusal:
        store_photo(workspace, data[: len(data) * 3 // 4])
    assert refusal.value.reason == "photo_unreadable"


@pytest.mark.parametrize("side", [11_000, 20_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    header = bytearray(encoded(Image.new("RGB", (1, 1)), "BMP"))
    header[18:26] = side.to_bytes(4, "little") * 2
    with pytest.raises(PhotoError) as refusal:
        decode_photo(bytes(header))
    assert refusal.value.reason == "photo_too_large"
