"""Find the files of recipes in a folder: one table, its shards, or a file for each recipe."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import MissingColumn
from pipelines.ingest.tables.formats import read_rows
from pipelines.ingest.tables.recipes import SPLIT_NAMES, recipe_columns, table_name
from pipelines.store.workspace import MARKER

TABLE_ENDING = re.compile(r"\.(?:csv|tsv|tab|json|jsonl|ndjson|xlsx?|xlsm|parquet|pq|nq)(?:\.gz)?$", re.IGNORECASE)
QUADS_PART = re.compile(r"part_[0-9]+\.gz")
DOCUMENT_ENDING = re.compile(r"\.(?:json|cook|md|markdown|[a-z]+recipe)$", re.IGNORECASE)  # It may hold one recipe.
SKIPPED = (".", "~$", "layer2", "det_ingrs", "__MACOSX", "node_modules")
SPLIT_WORD = re.compile(rf"(?<![^\W_])(?:{'|'.join(SPLIT_NAMES)})(?![^\W\d_])", re.IGNORECASE)
# What tells shards apart. A number after "v" or in brackets marks a version or a copy.
SHARD_MARK = re.compile(rf"[0-9a-f-]{{16,}}|(?<![v(0-9])[0-9]+|{SPLIT_WORD.pattern}", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Collection:
    """The files that one import reads. `path` is the table, or the folder that holds them."""

    path: Path
    files: list[Path]

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @property
    def name(self) -> str:
        return table_name(self.path.resolve() if self.path.is_dir() else self.path)

    @property
    def source_name(self) -> str:
        return self.name if self.path.is_dir() else TABLE_ENDING.sub("", self.name)

    def folders(self) -> list[str]:
        """Those in which its files lie."""
        return sorted({str(file.parent) for file in self.files})

    def is_document(self, file: Path) -> bool:
        """Whether it is one of several files that are made to hold a recipe each."""
        return file != self.path and bool(DOCUMENT_ENDING.search(file.name)) and not SPLIT_WORD.search(file.name)

    def name_of(self, file: Path) -> str:
        return self.name if file == self.path else f"{self.name}/{file.relative_to(self.path).as_posix()}"

    def splits(self) -> dict[Path, str]:
        """Those that the files' paths name. A dataset that is all `train` was never split."""
        paths = ((file, str(file.relative_to(self.folder))) for file in self.files)
        words = ((file, SPLIT_WORD.search(path)) for file, path in paths if TABLE_ENDING.search(path))
        named = {file: SPLIT_NAMES[word[0].lower()] for file, word in words if word}
        return named if len(named) == len(self.files) and len(set(named.values())) > 1 else {}


def tables_in(folder: Path) -> list[Path]:
    """The files that are named as tables, without hidden ones, Excel's lock files and Recipe1M's side files."""
    names = (path for path in folder.iterdir() if TABLE_ENDING.search(path.name) or QUADS_PART.fullmatch(path.name))
    return sorted(path for path in names if not path.name.startswith(SKIPPED) and not path.is_dir())


def find_collection(path: Path, chosen: Mapping[str, str] | None, encoding: str | None) -> Collection:
    """A folder's one table is read alone, whatever lies below it."""
    if not (path := path.absolute()).is_dir():
        return Collection(path, [path])
    counts: dict[Path, int | None] = {}

    def count(file: Path) -> int | None:
        if file not in counts:
            counts[file] = _count_recipes(file, chosen, encoding)
        return counts[file]

    def is_table(file: Path) -> bool:
        return not DOCUMENT_ENDING.search(file.name) or (count(file) or 0) > 1

    tables = tables_in(path)
    own = [file for file in tables if count(file)] if len(tables) > 1 else tables
    own += [file for file in tables if own and file not in own and _are_shards([own[0], file]) and count(file) is None]
    if len(own) == 1 and is_table(own[0]):
        return Collection(own[0], own)
    candidates = own if any(map(is_table, own)) else list(_files_below(path))
    found = sorted(file for file in candidates if count(file) != 0)
    if not any(map(count, found)):
        return _without_recipes(path, tables or found or candidates)
    if skipped := [file for file in candidates if count(file) == 0 and TABLE_ENDING.search(file.name)]:
        log.info("Skipped %d files without ingredients, such as %s.", len(skipped), skipped[0].relative_to(path))
    _require_shards(list(filter(is_table, found)))
    return Collection(found[0], found) if found == own and len(found) == 1 else Collection(path, found)


def _are_shards(files: list[Path]) -> bool:
    stems = {SHARD_MARK.sub("#", file.name) for file in files}
    return len(stems) == 1 and "#" in stems.pop()


def _require_shards(tables: list[Path]) -> None:
    by_folder = defaultdict(list)
    for table in tables:
        by_folder[table.parent].append(table)
    for folder, files in by_folder.items():
        if len(files) > 1 and not _are_shards(files):
            names = ", ".join(file.name for file in files[:10])
            raise DishlensError(f"{folder} holds several tables ({names}). Import them one by one.")


def _without_recipes(folder: Path, files: list[Path]) -> Collection:
    """The largest file, as reading it tells the user what it lacks."""
    if not files:
        raise DishlensError(f"{folder} holds no table or saved pages. Name a CSV, xlsx, JSON or Parquet file.")
    largest = max(files, key=lambda file: file.stat().st_size)
    return Collection(largest, [largest])


def _files_below(root: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(root):
        below[:] = (name for name in below if not name.startswith(SKIPPED))
        if MARKER in names and Path(folder) != root:  # One of ours
            below.clear()
            continue
        for name in names:
            is_known = TABLE_ENDING.search(name) or DOCUMENT_ENDING.search(name) or QUADS_PART.fullmatch(name)
            if is_known and not name.startswith(SKIPPED) and (path := Path(folder, name)).is_file():
                yield path


def _count_recipes(path: Path, chosen: Mapping[str, str] | None, encoding: str | None) -> int | None:
    """0, 1, or 2 for more. None if the file cannot be read."""
    try:
        rows = read_rows(path, recipe_columns(chosen), encoding)
        return len(list(islice((row for row in rows if "ingredients" in row.cells), 2)))
    except MissingColumn:
        return 0
    except DishlensError:
        return None
