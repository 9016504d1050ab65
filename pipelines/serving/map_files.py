"""The folder that `search --explain` writes attention maps into."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from PIL import Image

from pipelines.errors import UsageError
from pipelines.store.files import replacing

LONGEST_STEM = 50  # Leaves room in a file name of 255 bytes, at up to 4 a character.


class MapFolder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file. Give --explain a folder.")
        self.path = path.absolute()
        self._used: set[str] = set()

    def save(self, photo: Path, layers: Iterable[Image.Image]) -> list[Path]:
        """Write PHOTO-layer-1.png and so on. Photos that share a name get a number, so none overwrites another."""
        stem = photo.stem[:LONGEST_STEM]
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(each for each in names if each.casefold() not in self._used)
        self._used.add(name.casefold())
        paths = []
        for layer, picture in enumerate(layers, start=1):
            paths.append(self.path / f"{name}-layer-{layer}.png")
            with replacing(paths[-1]) as aside:
                picture.save(aside, "PNG")
        return paths
