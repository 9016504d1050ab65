import numpy as np
import pytest
from PIL import Image

COLOURS = {"red": (220, 30, 30), "green": (30, 160, 40), "blue": (40, 40, 200)}
CAPTIONS = ["a {} plate", "the dish is {}", "some {} food", "a {} meal", "{} soup in a bowl"]
SMALL = """
[finetune]
epochs = 4
batch_size = 8
learning_rate = 0.01
[studies]
seeds = 2
snapshots = 3
backbones = ["test_resnet", "test_byobnet"]
[train.models.nic]
epochs = 2
hidden_size = 16
beam_width = 2
"""


def draw(path, colour, random):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = (COLOURS[colour] + random.normal(scale=25, size=(12, 12, 3))).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).resize((80, 64)).save(path)


@pytest.fixture
def small(dataset, configure):
    """Opens the workspace that has a dataset, with sizes that take a moment, and any one setting replaced."""
    return lambda old="", new="", features="": configure(features + SMALL.replace(old, new))


@pytest.fixture
def food101(tmp_path):
    """Three classes that differ in colour, each with 8 training and 3 test photos."""
    folder, random = tmp_path / "food-101", np.random.default_rng(0)
    (folder / "meta").mkdir(parents=True)
    (folder / "meta" / "classes.txt").write_text("\n".join(COLOURS))
    for split, numbers in {"train": range(8), "test": range(8, 11)}.items():
        names = [f"{colour}/{number}" for colour in COLOURS for number in numbers]
        (folder / "meta" / f"{split}.txt").write_text("\n".join(names))
        for name in names:
            draw(folder / "images" / f"{name}.jpg", name.partition("/")[0], random)
    return folder


@pytest.fixture
def flickr(tmp_path):
    """Generated data in Flickr8k's format: 56 photos, each with five captions that name its colour."""
    folder, random, lines = tmp_path / "flickr", np.random.default_rng(0), []
    for number in range(56):
        colour = list(COLOURS)[number % len(COLOURS)]
        draw(folder / "photos" / f"{number}.jpg", colour, random)
        lines += [f"{number}.jpg#{place}\t{text.format(colour)}" for place, text in enumerate(CAPTIONS)]
    (folder / "Flickr8k.token.txt").write_text("\n".join(lines))
    return folder
