import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from pipelines import flow
from pipelines.dataset import photo_facts, pixels
from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.errors import GateError
from pipelines.ingest.importing import import_path
from pipelines.store.ledger import Ledger
from pipelines.store.photos import as_jpeg, decode_photo, store_photo


@pytest.fixture
def sharp(picture):
    return lambda seed, size=(274, 169): picture(seed, (30, 20)).resize(size, Image.Resampling.NEAREST)


def measured(image):
    return pixels.measure(decode_photo(as_jpeg(image), pixels.DECODED_SIDE))


def noisy(colour, noise, size):
    values = np.random.default_rng(0).normal(colour, noise, (*size, 3))
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (169, 274), (900, 700)])
@pytest.mark.parametrize(("colour", "noise"), [(0, 0), (255, 0), ((200, 30, 90), 0), (128, 3), (0, 4)])
def test_one_colour_is_blank(colour, noise, size):
    assert measured(noisy(colour, noise, size))["blank"]


def test_a_faint_or_sparse_picture_is_not_blank(sharp):
    speck = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(speck).circle((200, 200), 8, "red")
    equally_light = Image.new("RGB", (200, 200), (255, 0, 0))
    equally_light.paste((0, 130, 0), (0, 0, 100, 200))
    dark = ImageEnhance.Brightness(sharp(0)).enhance(0.1)
    for image in (speck, equally_light, dark, noisy(128, 40, (200, 200))):
        assert not measured(image)["blank"]


def test_blur_is_told_from_low_contrast_and_from_a_soft_background(sharp):
    def is_blurred(image):
        return pixels.flags_of(*image.size, measured(image)["sharpness"]) == ["blurred"]

    soft = sharp(0).filter(ImageFilter.GaussianBlur(4))
    assert is_blurred(soft)
    assert is_blurred(sharp(0).filter(ImageFilter.BoxBlur((6, 0))))
    assert is_blurred(sharp(0, (1600, 1200)).filter(ImageFilter.GaussianBlur(20)))
    assert not is_blurred(ImageEnhance.Contrast(sharp(0)).enhance(0.2))
    soft.paste(sharp(1).resize((80, 60), Image.Resampling.NEAREST), (100, 50))
    assert not is_blurred(soft)


def test_a_build_rejects_blank_photos_and_flags_the_poor_ones(workspace, save_table, recipe_rows, sharp):
    black = Image.new("RGB", (274, 169))
    images = [sharp(0, (1200, 900)), sharp(1, (16, 16)), sharp(2).filter(ImageFilter.GaussianBlur(4)), sharp(3)]
    rows = recipe_rows(range(7))
    for row, image, split in zip(rows, [*images, black, black, "clear.png"], ["train", "test"] * 4, strict=False):
        row.update(image=image, split=split)
    table = save_table(rows)
    clear = sharp(4)
    clear.putalpha(0)
    clear.save(table / "images" / "clear.png")
    import_path(workspace, table)
    dataset = flow.build(workspace)
    found = RecipeTable(dataset).rows("key", "photo_width", "photo_height", "flags")
    assert {row.pop("key"): tuple(row.values()) for row in found} == {
        "r0": (1200, 900, []),
        "r1": (16, 16, ["tiny"]),
        "r2": (274, 169, ["blurred"]),
        "r3": (274, 169, []),
    }
    assert list(RejectTable(dataset).reason) == ["photo_blank"] * 3


def test_the_gate_says_why_rows_of_an_earlier_release_left(workspace, save_table, recipe_rows, monkeypatch):
    blank = recipe_rows(range(8, 14), image=Image.new("RGB", (99, 99)))
    import_path(workspace, save_table(recipe_rows(range(8)) + blank))
    with monkeypatch.context() as earlier:
        earlier.setattr("pipelines.dataset.stage.REVISION", 1)
        earlier.setattr(photo_facts, "CACHE", "cache/fingerprints-0")
        earlier.setattr(pixels, "MAX_NOISE", -1)
        assert flow.build(workspace).summary["rows"] == 14
    with pytest.raises(GateError, match=r"(?s)14 rows became 8.*now rejected: 6 as photo_blank.*dishlens accept"):
        flow.build(workspace)


def test_a_photo_is_decoded_once_and_an_unreadable_one_has_no_facts(workspace, sharp):
    photos = [store_photo(workspace, as_jpeg(sharp(seed))) for seed in range(3)]
    photo_facts.PhotoFacts(workspace, photos[:2] * 2)
    facts = photo_facts.PhotoFacts(workspace, [*photos, "photos/gone.jpg"])
    assert len(Ledger(workspace.root / photo_facts.CACHE, photo_facts.PhotoTable.schema).read()) == 3
    assert (facts.columns(photos[2])["photo_width"], facts.columns("photos/gone.jpg"), facts.blank) == (274, {}, set())
