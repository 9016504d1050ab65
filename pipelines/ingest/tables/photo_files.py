"""Find the file that a table means by a photo's path or bare name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote

from pipelines.store.photos import PhotoError
from pipelines.store.reasons import Reason

PHOTO_FOLDER = re.compile(r"image|photo|picture|\bimgs?\b|\bpics?\b|图片|照片|圖片", re.IGNORECASE)
PHOTO_ENDING = re.compile(r"\.(?:jpe?g|jfif|png|webp|avif|hei[cf]|gif|bmp|tiff?|psd)$", re.IGNORECASE)
MAIN_NAMES = ("original", "full", "image", "photo", "picture", "cover", "main")  # As apps call a recipe's photo
SHORTEST_LASTING_ID = 8


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class PhotoFiles:
    """The photos beside a table, or below a folder beside it with a name such as `images`. None is outside `root`."""

    def __init__(self, folder: Path, root: Path, allow_outside: bool) -> None:
        self._folder = folder.resolve()
        self._allow_outside = allow_outside
        self._photo_folders = sorted(
            path for path in self._folder.iterdir() if PHOTO_FOLDER.search(path.name) and path.is_dir()
        )
        # `images` itself may be a link: the user made that, and the table has no say in it.
        self._inside = tuple(
            str(path).rstrip(os.sep) + os.sep for path in (root.resolve(), (root / "images").resolve())
        )

    def find(self, written: str) -> Path:
        relative = unquote(written[7:]) if written.startswith("file://") else written.replace("\\", "/")
        path = self._exact(relative) or self._by_name(relative)
        if path is None:
            raise PhotoError(Reason.PHOTO_MISSING, f"there is no {written[:200]!r} beside the table or in images/")
        return self._require_inside(path, written)

    def named(self, name: str) -> Path | None:
        """The photo with this name, whatever its case and ending, if there is just one."""
        paths = self._index.get(_folded(name), [])
        return self._require_inside(Path(paths[0]), name) if len(paths) == 1 else None

    def of_document(self, file: Path) -> Path | None:
        """The photo with the name of a recipe's own file, or that of a folder which holds this recipe alone."""
        if found := self.named(file.stem):
            return found
        found = next(filter(None, map(self.named, MAIN_NAMES)), None)
        return found if found and len(list(self._folder.glob(f"*{file.suffix}"))) == 1 else None

    def in_folder_of(self, key: str) -> Path | None:
        """The main photo below a folder that is named after a recipe's id, at any depth."""
        paths = self._main_photos.get(key.replace("-", "").casefold(), []) if len(key) >= SHORTEST_LASTING_ID else []
        return self._require_inside(paths[0], key) if len(paths) == 1 else None

    @cached_property
    def _main_photos(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for folder, _, names in os.walk(self._folder):
            for name in (name for name in names if PHOTO_ENDING.sub("", name).casefold() in MAIN_NAMES):
                if PHOTO_ENDING.search(name):
                    for part in Path(folder).parts[-2:]:
                        index[part.replace("-", "").casefold()].append(Path(folder, name))
        return index

    def folders(self) -> set[str]:
        """Where a new photo could turn up for a row that has none."""
        return {str(self._folder), *(folder for root in self._photo_folders for folder, _, _ in os.walk(root))}

    def _exact(self, relative: str) -> Path | None:
        # os.path.isfile answers False for a name that is too long or has a NUL, where Path.is_file may raise.
        paths = (folder / relative for folder in (self._folder, *self._photo_folders))
        return next(filter(os.path.isfile, paths), None)

    def _by_name(self, relative: str) -> Path | None:
        """A match whatever the case and ending. A full path from another machine counts by its last part."""
        path = PurePosixPath(relative)
        foreign = path.is_absolute() or bool(PureWindowsPath(relative).drive)
        folder = "" if foreign else _folded(str(path.parent)).removeprefix(".")
        for name in (path.name, PHOTO_ENDING.sub("", path.name), path.name.removesuffix(".0")):
            found = [Path(match) for match in self._index.get(_folded(name), [])]
            found = [match for match in found if _folded(str(match.parent)).endswith(folder)]
            if len(found) > 1:
                raise PhotoError(Reason.PHOTO_MISSING, f"{name!r} may mean {len(found)} files; give its whole path")
            if found:
                return found[0]
        return None

    def _require_inside(self, path: Path, written: str) -> Path:
        if not (self._allow_outside or os.path.realpath(path).startswith(self._inside)):
            raise PhotoError(
                Reason.PHOTO_OUTSIDE_FOLDER, f"{written!r} is outside the table's folder; --allow-outside lets it in"
            )
        return path

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for folder, name in self._files():
            if PHOTO_ENDING.search(name):
                for key in (name, PHOTO_ENDING.sub("", name)):
                    index[_folded(key)].append(f"{folder}/{name}")
        return index

    def _files(self) -> Iterator[tuple[str, str]]:
        yield from ((str(self._folder), path.name) for path in self._folder.iterdir())
        for root in self._photo_folders:
            for folder, _, names in os.walk(root):
                yield from ((folder, name) for name in names)
