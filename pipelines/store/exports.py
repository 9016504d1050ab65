"""Folders that are written outside the workspace."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipelines.errors import UsageError
from pipelines.store.files import digest_of
from pipelines.store.workspace import Workspace

CARD = "README.md"
# In an exported dataset
SHARDS = "data"
SIZES = f"{SHARDS}/sizes.json"  # Each shard's number of recipes, where open_clip looks for it
ORIGINALS = "originals"  # The photos that the shards hold as JPEG copies, by their hashes
SPLIT_NAMES = {"train": "train", "val": "validation", "test": "test"}


@contextmanager
def filling(workspace: Workspace, folder: Path) -> Iterator[Path]:
    """A folder to fill, whose content then appears in the new or empty `folder`, all at once or not at all."""
    if folder.is_relative_to(workspace.root):
        raise UsageError(f"{folder} is inside the workspace. Name a folder outside it.")
    if scheme := next((part for part in folder.parts if re.fullmatch("[a-z][a-z0-9+]+:", part)), None):
        raise UsageError(f"A folder is not named {scheme!r}. Only `export` takes a URL, as in s3://bucket/recipes.")
    job = f"export-{digest_of(str(folder))}"
    with workspace.lock(job):
        # Inside an existing folder, which may be a mount point. The card comes last, and marks the copy as whole.
        aside = (folder if folder.exists() else folder.parent) / f".{job}.partial"
        shutil.rmtree(aside, ignore_errors=True)  # A killed job left it.
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} is not an empty folder. Name a new one.")
        try:
            aside.mkdir(parents=True)
            yield aside
            if aside.parent == folder:
                for path in sorted(aside.iterdir(), key=lambda path: path.name == CARD):
                    path.rename(folder / path.name)
            else:
                aside.rename(folder)
        finally:
            shutil.rmtree(aside, ignore_errors=True)
