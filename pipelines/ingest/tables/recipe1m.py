"""Recipe1M keeps its recipes in layer1.json and lists their photos in layer2.json."""

from pathlib import Path

from pipelines.ingest.tables.json_files import json_values
from pipelines.ingest.tables.streams import TextFile


def photo_list_of(table: Path) -> Path:
    return table.with_name(table.name.replace("layer1", "layer2"))


def listed_photos(table: Path) -> dict[str, str]:
    """Each recipe's photo, by its id: a file of the data set's own folders if one is there, else a URL."""
    photos, path = {}, photo_list_of(table)
    for _, item in json_values(TextFile(path, None)) if path != table and path.is_file() else ():
        if isinstance(item, dict) and isinstance(item.get("images"), list):
            images = [image for image in item["images"] if isinstance(image, dict)]
            files = (_file(table.parent, str(image.get("id"))) for image in images)
            urls = (str(image.get("url") or image.get("id")) for image in images)
            if photo := next(filter(None, files), None) or next(urls, None):
                photos[str(item.get("id"))] = photo
    return photos


def _file(folder: Path, name: str) -> str | None:
    """The archives unpack to SPLIT/a/b/c/d/abcd….jpg."""
    nested = "/".join([*name[:4], name])
    places = [f"{split}/{nested}" for split in ("train", "val", "test")] + [nested, name]
    paths = (f"{root}{place}" for root in ("", "images/") for place in places)
    return next((path for path in paths if (folder / path).is_file()), None)
