"""Check all that a workspace stores. Nothing is changed."""

import hashlib
import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.splits import recorded_splits
from pipelines.errors import DishlensError
from pipelines.ingest.crawling.schema import was_crawled
from pipelines.progress import track
from pipelines.store import artifacts, raw
from pipelines.store.artifacts import KINDS, MANIFEST, Artifact
from pipelines.store.chains import Chain, all_chains
from pipelines.store.files import digest_of, file_digest, read_json
from pipelines.store.kinds import DatasetVersion, EncoderWeights, VocabularyVersion
from pipelines.store.raw import RawSource
from pipelines.store.recipes import RawRecipe
from pipelines.store.tables import read_table
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import UNFINISHED

# What reading a damaged file may raise
UNREADABLE = (DishlensError, OSError, ValueError, KeyError, TypeError, sqlite3.Error, zlib.error, pa.ArrowException)

REMAKE = "Delete {} and run `dishlens run`, or restore it from a backup."
RESTORE = "Restore it from a backup."
FETCH = "Import or crawl its recipe again, or restore it from a backup."


@dataclass(frozen=True)
class Fault:
    path: Path
    problem: str
    advice: str


class Verification:
    """After `run`, `faults` lists what is wrong, and `checked` counts what was read."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = workspace.root
        self._named_photos: set[str] = set()
        self.checked: Counter[str] = Counter()
        self.faults: list[Fault] = []

    def run(self) -> None:
        root = self._root
        outputs = [path for kind in KINDS.values() for path in kind.folders(self._workspace)]
        records = ("verdicts/*.json", "ledgers/*/*.json", "plans/*.json", "notices/*.json")
        with self._workspace.in_use():
            self._each("sources", root.glob("raw/*.sqlite"), self._source, RESTORE)
            self._each("outputs", outputs, self._output, REMAKE)
            self._each("photos", root.glob("photos/??/[0-9a-f]*"), self._photo, FETCH)
            for photo in sorted(photo for photo in self._named_photos if not (root / photo).exists()):
                self.faults.append(Fault(root / photo, "a recipe names it, and it is missing", FETCH))
            self._each("ledgers", (each.folder for each in all_chains(self._workspace)), self._ledger, RESTORE)
            self._each("caches", root.glob("cache/*/[0-9]*.parquet"), read_table, "Delete it.")
            self._each("caches", root.glob("cache/imports/*.json"), read_json, "Delete it.")
            self._each("records", (path for each in records for path in root.glob(each)), read_json, RESTORE)
            self._each("pointers", root.glob("current/*.json"), self._pointer, REMAKE)
            if (root / UNFINISHED).exists():
                self.faults.append(Fault(root / UNFINISHED, "a takedown was cut off", "Run `dishlens forget` again."))

    def _each(self, what: str, paths: Iterable[Path], check: Callable[[Path], object], advice: str) -> None:
        for path in track(sorted(paths), f"Checking {what}"):
            self.checked[what] += 1
            try:
                check(path)
            except UNREADABLE as error:
                if path.exists():  # Else a running job has moved it on.
                    problem = str(error).replace(f"{path} ", "it ").removesuffix(RESTORE).rstrip(". ")
                    self.faults.append(Fault(path, problem, advice.format("it")))

    def _source(self, path: Path) -> None:
        with closing(RawSource(path)) as source:
            db = source.connection
            if (finding := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise DishlensError(f"SQLite finds it damaged ({' '.join(finding.split())})")
            # SQLite checks its own structure alone, and misses a changed byte in a value.
            for key, digest, text in db.execute("SELECT key, digest, recipe FROM recipes"):
                recipe = RawRecipe(**json.loads(text))
                _require(recipe.digest == digest, f"the recipe {key} has changed")
                self._named_photos.update(filter(None, [recipe.photo]))
            for digest, origin, row in db.execute("SELECT digest, origin, row FROM imported_rows"):
                _require(digest_of(row) == digest, f"the stored {origin} has changed")
            for url, digest, body in db.execute("SELECT url, digest, body FROM responses") if was_crawled(db) else ():
                _require(hashlib.sha256(zlib.decompress(body)).hexdigest() == digest, f"the stored {url} has changed")

    def _output(self, folder: Path) -> None:
        _require((folder / MANIFEST).is_file(), "it has no manifest")
        listed = Artifact(folder).manifest["files"]
        present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
        problems = {
            name: "it differs from its manifest" if name in present else "it is missing"
            for name, digest in listed.items()
            if name not in present or file_digest(folder / name) != digest
        }
        self.faults += [Fault(folder / name, text, REMAKE.format(folder)) for name, text in problems.items()]
        if folder.parent.name == DatasetVersion.folder and not problems:
            self._named_photos.update(RecipeTable(DatasetVersion(folder)).photo)

    def _photo(self, path: Path) -> None:
        _require(file_digest(path) == path.stem, "it no longer has the hash in its name")

    def _ledger(self, folder: Path) -> None:
        chain = Chain(self._workspace, folder.name)
        if faults := [Fault(path, problem, chain.advice) for path, problem in chain.faults()]:
            self.faults += faults
            return
        for number, part in enumerate(sorted(folder.glob("[0-9]*.parquet")), start=1):
            _require(int(part.stem) == number or chain.path.exists(), f"its part {number} is missing")
            read_table(part)

    def _pointer(self, path: Path) -> None:
        pointer = read_json(path)
        target = artifacts.in_role(self._workspace, path.stem)
        if target is None:
            raise DishlensError(f"it names {pointer['kind']}/{pointer['key']}, which is missing")
        if self._workspace.read_only:  # A bundle has no raw data, ledgers or vocabulary of its own.
            return
        if path.stem == "dataset":
            self._origins(DatasetVersion(target.path))
        for kind, key in target.lineage():
            if kind in (EncoderWeights, VocabularyVersion) and not kind.find(
                self._workspace, key
            ):  # It cannot be used.
                problem = f"{target.path} needs it, and it is missing"
                advice = "Run `dishlens run`, or restore it from a backup."
                self.faults.append(Fault(self._root / kind.folder / key, problem, advice))

    def _origins(self, dataset: DatasetVersion) -> None:
        """A file that is gone cannot be found damaged, but the current dataset tells which there must be."""
        with suppress(*UNREADABLE):  # It has been listed as damaged.
            takedowns = read_takedowns(self._workspace)
            for name in dataset.inputs["raw"]:
                if not (file := raw.file_of(self._workspace, name)).exists() and not takedowns.has("source", name):
                    self.faults.append(Fault(file, f"the raw data of the source {name} is missing", RESTORE))
            if lost := set(RecipeTable(dataset).id) - recorded_splits(self._workspace).keys():
                problem = f"it lacks the splits of {len(lost):,} recipes of the current dataset"
                self.faults.append(Fault(self._root / "ledgers" / "splits", problem, RESTORE))


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise DishlensError(problem)
