"""Parse one saved page, as its source's spider would."""

from pathlib import Path
from typing import Any

from crawlers.limits import read_limited, unpacked
from crawlers.records import FetchError, Kind, Page
from crawlers.sources import source_for
from pipelines.errors import DishlensError
from pipelines.ingest.crawling.targets import checked_url


def read_saved(path: Path) -> bytes:
    """A saved page, unpacked if it is gzipped. Raises FetchError if it is too large or damaged."""
    with path.open("rb") as file:
        return unpacked(read_limited(file, Kind.PAGE), Kind.PAGE)


def extract(path: Path, url: str) -> list[dict[str, Any]]:
    """The page's recipes, its own first."""
    url = checked_url(url)
    if not path.is_file():
        raise DishlensError(f"There is no file {path}. Give the path of one saved page.")
    try:
        parsed = source_for(url).read(Page(url, read_saved(path)))
    except FetchError as failure:
        raise DishlensError(f"Cannot read {path}: {failure}.") from failure
    if not parsed.recipes:
        problem = parsed.problem or "it has no schema.org Recipe markup"
        raise DishlensError(f"Found no recipe in {path}: {problem}. Check that it is a recipe's page, and --url.")
    shown = ("url", "title", "ingredients", "instructions", "image_url", "category")
    return [{**{name: getattr(recipe, name) for name in shown}, **recipe.details} for recipe in parsed.recipes]
