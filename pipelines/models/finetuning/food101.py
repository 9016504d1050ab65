"""Read a Food-101 folder in its official layout."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipelines.errors import DishlensError
from pipelines.text import read_text

_LAYOUT = "A Food-101 folder holds meta/classes.txt, meta/train.txt, meta/test.txt and images/CLASS/NAME.jpg."


class LabelledPhoto(NamedTuple):
    path: Path
    label: int  # an index into the classes


@dataclass(frozen=True)
class Food101:
    classes: list[str]
    train: list[LabelledPhoto]
    test: list[LabelledPhoto]


def read_food101(folder: Path) -> Food101:
    """Read `folder`, or the `food-101` folder that the official archive unpacks into it. No photo is decoded."""
    if not folder.is_dir():
        raise DishlensError(f"{folder} is not a folder. Give the path of the unpacked Food-101 archive.")
    if not (folder / "meta").is_dir() and (folder / "food-101").is_dir():
        folder /= "food-101"
    classes = _entries(folder / "meta" / "classes.txt")
    labels = {name: label for label, name in enumerate(classes)}
    data = Food101(classes, _photos(folder, "train", labels), _photos(folder, "test", labels))
    _require_fair_split(data, folder / "meta")
    return data


def _entries(listing: Path) -> list[str]:
    """The distinct lines of a list, in order."""
    if not listing.is_file():
        raise DishlensError(f"{listing} is missing. {_LAYOUT}")
    entries = list(dict.fromkeys(filter(None, map(str.strip, read_text(listing).splitlines()))))
    if not entries:
        raise DishlensError(f"{listing} is empty. Restore it from the Food-101 archive.")
    return entries


def _photos(folder: Path, split: str, labels: dict[str, int]) -> list[LabelledPhoto]:
    listing = folder / "meta" / f"{split}.txt"
    photos = []
    for entry in _entries(listing):
        dish, _, name = entry.partition("/")
        if not name or "/" in name:
            raise DishlensError(f"{listing} has the line {entry!r}. Write each as CLASS/NAME, like apple_pie/1005649.")
        if dish not in labels:
            raise DishlensError(f"{listing} has the class {dish!r}, which classes.txt lacks. Make the two agree.")
        photos.append(LabelledPhoto(folder / "images" / dish / f"{name.removesuffix('.jpg')}.jpg", labels[dish]))
    if missing := [photo.path for photo in photos if not photo.path.is_file()]:
        raise DishlensError(
            f"{len(missing):,} of the {len(photos):,} photos in {listing} are missing, such as {missing[0]}. "
            "Unpack the whole archive, or remove their lines."
        )
    return photos


def _require_fair_split(data: Food101, meta: Path) -> None:
    if shared := set(data.train) & set(data.test):
        raise DishlensError(
            f"{min(shared).path} is in both train.txt and test.txt in {meta}, which would inflate the accuracy. "
            "List each photo in only one."
        )
    if untrained := set(range(len(data.classes))) - {photo.label for photo in data.train}:
        raise DishlensError(
            f"{meta / 'train.txt'} has no photo of {data.classes[min(untrained)]!r}. Add some, or remove that class."
        )
