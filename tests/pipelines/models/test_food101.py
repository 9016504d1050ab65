from collections import Counter

import pytest

from pipelines.errors import DishlensError
from pipelines.models.finetuning.food101 import read_food101


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "food-101"
    (folder / "meta").mkdir(parents=True)
    for dish in ("waffles", "pho"):
        (folder / "images" / dish).mkdir(parents=True)
        for name in ("1.jpg", "2.jpg"):
            (folder / "images" / dish / name).touch()
    (folder / "meta" / "classes.txt").write_bytes(b"\xef\xbb\xbfwaffles\r\npho\r\n\r\n")
    (folder / "meta" / "train.txt").write_text("pho/1\nwaffles/1.jpg\n")
    (folder / "meta" / "test.txt").write_text("pho/2\n")
    return folder


def test_labels_follow_the_order_of_the_class_list(folder):
    data = read_food101(folder)
    assert data.classes == ["waffles", "pho"]
    assert data.train == [(folder / "images/pho/1.jpg", 1), (folder / "images/waffles/1.jpg", 0)]
    assert data.test == [(folder / "images/pho/2.jpg", 1)]
    assert read_food101(folder.parent) == data


def test_the_real_layout(real_data):
    data = read_food101(real_data / "food-101-mini")
    assert Counter(photo.label for photo in data.train) == dict.fromkeys(range(10), 75)
    assert len(data.test) == 250
    assert all(photo.path.parent.name == data.classes[photo.label] for photo in data.train + data.test)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", r"train\.txt is empty"),
        ("pho 1", "CLASS/NAME"),
        ("pho/../waffles/1", "CLASS/NAME"),
        ("ramen/1", "'ramen', which classes.txt lacks"),
        ("pho/1\npho/9", r"1 of the 2 photos .* missing, such as .*9\.jpg"),
        ("pho/2\nwaffles/1", r"2\.jpg is in both"),
        ("pho/1", "no photo of 'waffles'"),
    ],
)
def test_a_bad_list_is_explained(folder, lines, message):
    (folder / "meta" / "train.txt").write_text(lines)
    with pytest.raises(DishlensError, match=message):
        read_food101(folder)


@pytest.mark.parametrize(("path", "message"), [("images", r"classes\.txt is missing"), ("nowhere", "not a folder")])
def test_a_wrong_folder_is_explained(folder, path, message):
    with pytest.raises(DishlensError, match=message):
        read_food101(folder / path)
