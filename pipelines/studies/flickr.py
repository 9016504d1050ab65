"""Read a Flickr8k or Flickr30k folder, however it was unpacked, into photos with their captions and split."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pipelines.errors import DishlensError
from pipelines.store.files import digest_of
from pipelines.studies.flickr_formats import READERS, Caption
from pipelines.text import read_text

_SPLIT_LISTS = {"train": "*trainImages.txt", "val": "*devImages.txt", "test": "*testImages.txt"}
# Both published splits hold out 1,000 photos twice, which in Flickr8k is an eighth each time.
_HELD_OUT = 1000
_HELD_OUT_SHARE = 1 / 8


@dataclass(frozen=True)
class CaptionedPhoto:
    path: Path
    captions: tuple[str, ...]
    split: str  # train, val or test


@dataclass(frozen=True)
class Flickr:
    photos: list[CaptionedPhoto]
    caption_file: Path
    split_source: Literal["given", "drawn"]
    missing: list[str]  # photos with captions but no file; the published Flickr8k has one
    unlisted: list[str]  # photos that the given split leaves out


def read_flickr(folder: Path) -> Flickr:
    """Read the captions and find their photos, anywhere under `folder`. No photo is decoded."""
    if not folder.is_dir():
        raise DishlensError(f"{folder} is not a folder. Give the folder that holds the Flickr captions and photos.")
    files = _files_by_name(folder)
    caption_file, captions = _read_captions(folder, files)
    texts = defaultdict(list)
    for caption in captions:
        texts[caption.photo].append(caption.text)
    present = sorted(texts.keys() & files.keys())
    if not present:
        raise DishlensError(
            f"None of the photos in {caption_file}, such as {captions[0].photo}, is under {folder}. Unpack them there."
        )
    given = {caption.photo: caption.split for caption in captions if caption.split} or _listed_splits(folder, files)
    splits = given or _drawn_splits(present)
    photos = [CaptionedPhoto(files[name], tuple(texts[name]), splits[name]) for name in present if name in splits]
    _require_every_split(photos, folder)
    return Flickr(
        photos,
        caption_file,
        split_source="given" if given else "drawn",
        missing=sorted(texts.keys() - files.keys()),
        unlisted=[name for name in present if name not in splits],
    )


def _files_by_name(folder: Path) -> dict[str, Path]:
    """Every file under the folder, through links too. Kaggle's Flickr30k holds each twice, and the first is kept."""
    files: dict[str, Path] = {}
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if Path(parent, name).resolve() not in visited)
        for name in names:
            if not name.startswith(".") and Path(parent, name).is_file():
                files.setdefault(name, Path(parent, name))
    return files


def _find(pattern: str, files: dict[str, Path]) -> Path | None:
    found = sorted(path for name, path in files.items() if fnmatchcase(name.lower(), pattern.lower()))
    if len(found) > 1:
        raise DishlensError(f"Either {found[0]} or {found[1]} could be meant. Keep only one {pattern} in the folder.")
    return found[0] if found else None


def _read_captions(folder: Path, files: dict[str, Path]) -> tuple[Path, list[Caption]]:
    for pattern, read in READERS.items():
        if path := _find(pattern, files):
            captions = [caption for caption in read(path) if caption.text]
            if not captions:
                raise DishlensError(f"{path} holds no captions. Download it again.")
            return path, captions
    raise DishlensError(f"There is no caption file under {folder}. Add one of {', '.join(READERS)}.")


def _listed_splits(folder: Path, files: dict[str, Path]) -> dict[str, str]:
    listings = {split: _find(pattern, files) for split, pattern in _SPLIT_LISTS.items()}
    if not any(listings.values()):
        return {}
    splits: dict[str, str] = {}
    for split, listing in listings.items():
        names = [line.strip() for line in read_text(listing).splitlines() if line.strip()] if listing else []
        if not names:
            raise DishlensError(
                f"{_SPLIT_LISTS[split]} is missing or empty under {folder}. "
                "Restore it, or remove all three lists to have a split drawn."
            )
        for name in names:
            if splits.setdefault(name, split) != split:
                raise DishlensError(f"{name} is in both {listings[splits[name]]} and {listing}. Keep it in only one.")
    return splits


def _drawn_splits(names: Collection[str]) -> dict[str, str]:
    """A split that depends on the photos' names alone, so every run and every format gives the same."""
    held_out = max(1, min(_HELD_OUT, int(len(names) * _HELD_OUT_SHARE)))
    return {
        name: "test" if place < held_out else "val" if place < 2 * held_out else "train"
        for place, name in enumerate(sorted(names, key=digest_of))
    }


def _require_every_split(photos: Iterable[CaptionedPhoto], folder: Path) -> None:
    if empty := _SPLIT_LISTS.keys() - {photo.split for photo in photos}:
        raise DishlensError(
            f"No captioned photo under {folder} falls in the {min(empty)} split. Unpack all the photos there."
        )
