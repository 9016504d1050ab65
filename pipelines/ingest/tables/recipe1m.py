"""Recipe1M keeps its recipes in layer1.json and lists their photos in layer2.json."""

from pathlib import Path

from pipelines.ingest.tables.json_files import json_values
from pipelines.ingest.tables.streams import TextFile


class Recipe1MPhotos:
    """Each recipe's photo: a file of the data set's own folders if one is there, else a URL."""

    def __init__(self, table: Path) -> None:
        self._folder = table.parent
        self._photos: dict[str, str] = {}
        self.file = table.with_name(table.name.replace("layer1", "layer2"))
        if self.file != table and self.file.is_file():
            for _, item in json_values(TextFile(self.file, None)):
                if isinstance(item, dict) and isinstance(item.get("images"), list):
                    self._add(str(item.get("id")), [image for image in item["images"] if isinstance(image, dict)])

    def get(self, recipe_id: str) -> str | None:
        return self._photos.get(recipe_id)

    def _add(self, recipe_id: str, images: list[dict[str, str]]) -> None:
        files = (self._file(str(image.get("id"))) for image in images)
        urls = (str(image.get("url") or image.get("id")) for image in images)
        if photo := next(filter(None, files), None) or next(urls, None):
            self._photos[recipe_id] = photo

    def _file(self, name: str) -> str | None:
        """The archives unpack to SPLIT/a/b/c/d/abcd….jpg."""
        nested = "/".join([*name[:4], name])
        places = [f"{split}/{nested}" for split in ("train", "val", "test")] + [nested, name]
        paths = (f"{root}{place}" for root in ("", "images/") for place in places)
        return next((path for path in paths if (self._folder / path).is_file()), None)
