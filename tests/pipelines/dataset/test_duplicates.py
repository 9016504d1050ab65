import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from pipelines.dataset.duplicates.neighbours import join_neighbours
from pipelines.dataset.duplicates.photos import fingerprint, same_pictures
from pipelines.dataset.duplicates.recipes import join_copies, sketch
from pipelines.store.recipes import RawRecipe

LINES = ["2 cups flour", "3 eggs", "1 cup milk", "1 tsp salt", "2 tbsp butter"]
STEPS = "Whisk the flour with the eggs and milk until smooth, then rest the batter for an hour. Heat the butter in a wide pan, pour in a thin layer, and turn it once the edges have browned."  # noqa: E501


def groups_of(images):
    return same_pictures(np.stack([np.frombuffer(fingerprint(image), np.uint8) for image in images]))


def recompressed(image):
    image.save(file := io.BytesIO(), "JPEG", quality=25)
    return Image.open(file).convert("RGB")


@pytest.mark.parametrize(
    "edit",
    [
        recompressed,
        lambda image: image.resize((60, 45)),
        lambda image: ImageEnhance.Brightness(image).enhance(1.05),
        lambda image: image.crop((1, 1, 191, 143)),
    ],
)
def test_an_edited_photo_joins_its_original_and_no_other(picture, edit):
    originals = [picture(seed, (192, 144)) for seed in range(300)]
    groups = groups_of([*originals, *map(edit, originals[:20])])
    assert len(set(groups[:300])) == 300
    assert list(groups[300:]) == list(groups[:20])


def test_the_same_shapes_in_other_colours_are_other_photos(picture):
    red, green, blue = picture(0).split()
    flat = [Image.new("RGB", (40, 40), (shade, 9, 9)) for shade in (100, 101)]
    assert len(set(groups_of([picture(0), Image.merge("RGB", (green, blue, red)), *flat]))) == 4


def are_copies(title, lines, steps):
    recipes = [RawRecipe("s", "a", "", "Thin Pancakes", LINES, [STEPS]), RawRecipe("s", "b", "", title, lines, [steps])]
    sketches = b"".join(sketch(each, [line.split()[-1].lower() for line in each.ingredient_lines]) for each in recipes)
    return len(set(join_copies(np.arange(2), sketches))) == 1


@pytest.mark.parametrize(
    ("title", "lines", "steps", "expected"),
    [
        ("THIN PANCAKES!", [line.upper() for line in reversed(LINES)], "", True),
        ("The Best Thin Pancakes", [*LINES, "1 lemon"], "Mix and fry.", True),
        ("Crêpes", LINES, STEPS, True),
        ("Thin Pancakes", [f"9{line}" for line in LINES], STEPS, True),
        ("Yorkshire Pudding", LINES, "Pour into hot tins and bake until risen.", False),
        ("Thin Pancakes", ["1 cup oats", "2 bananas", "1 cup milk"], STEPS, False),
    ],
)
def test_copies_of_a_recipe(title, lines, steps, expected):
    assert are_copies(title, lines, steps) == expected


def test_comparisons_grow_with_the_rows_not_with_their_square():
    compared = []

    def same(first, second):
        compared.append(len(first))
        return first // 2 == second // 2

    groups = join_neighbours(np.arange(50_000), [np.arange(50_000)] * 3, 4, same)
    assert len(set(groups)) == 25_000
    assert sum(compared) <= 50_000 * 3 * 4
