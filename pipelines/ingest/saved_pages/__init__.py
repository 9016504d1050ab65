"""Import pages that were saved by other tools. Asking whether a path holds any loads no parser."""

from itertools import islice
from pathlib import Path

from pipelines.ingest.saved_pages.files import FileKind, saved_files
from pipelines.ingest.tables.folders import tables_in

PAGES_SAMPLED = 50


def holds_saved_pages(path: Path) -> bool:
    """Whether `path` is, or holds, WARC files, saved pages or answers of Yummly's API.

    A folder with a table is a table's, unless a page in it has a recipe: a README.html does not count.
    """
    sample = list(islice(saved_files(path), PAGES_SAMPLED)) if path.is_dir() or path.is_file() else []
    if not sample or not path.is_dir() or not tables_in(path) or any(kind is not FileKind.PAGE for _, kind in sample):
        return bool(sample)
    from pipelines.ingest.saved_pages.pages import has_recipe

    return any(has_recipe(file, path) for file, _ in sample)
