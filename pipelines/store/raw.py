"""Raw recipes: one SQLite file per source, which also keeps the rows and responses that they were read from."""

import hashlib
import json
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from pipelines.errors import DishlensError, UsageError
from pipelines.store.chains import Chain
from pipelines.store.files import FORMAT_VERSION, digest_of, now, replacing, require_known_format
from pipelines.store.reasons import Reason
from pipelines.store.recipes import RawRecipe, Reject
from pipelines.store.takedowns import LEDGER, Takedowns, read_takedowns
from pipelines.store.workspace import Workspace

TABLES = """
CREATE TABLE source (name TEXT NOT NULL);
CREATE TABLE recipes (key TEXT PRIMARY KEY, digest TEXT NOT NULL, recipe TEXT NOT NULL);
CREATE INDEX recipe_digests ON recipes (key, digest);
CREATE TABLE rejects (origin TEXT PRIMARY KEY, reason TEXT NOT NULL, detail TEXT);
CREATE TABLE imported_rows (digest TEXT PRIMARY KEY, origin TEXT NOT NULL, row TEXT NOT NULL);
"""

# All that a recipe has ever had, so that a takedown finds it after an edit, or after the recipe has left its source.
TRACES = """
CREATE TABLE IF NOT EXISTS row_owners (digest TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (digest, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS former_recipes (key TEXT NOT NULL, url TEXT, photo TEXT);
CREATE INDEX IF NOT EXISTS former_keys ON former_recipes (key);
CREATE TABLE IF NOT EXISTS former_times (key TEXT PRIMARY KEY, collected_at TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forms (
    key TEXT NOT NULL, is_forgotten INT NOT NULL, own_key INT, title INT, lines INT, steps INT, photo INT
);
CREATE TABLE IF NOT EXISTS inputs (path BLOB PRIMARY KEY) WITHOUT ROWID;
"""
TRACE = "key, json_extract(recipe, '$.url'), json_extract(recipe, '$.photo')"
COLLECTED = "json_extract(recipe, '$.collected_at')"
# A file's `application_id` says which fields were read for its recipes. Those of an older one are read again.
FIELDS_REVISION = 1
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # Unlike a full disk, or a lack of permission
LARGE = 100_000_000  # Bytes

_sound_until: dict[Path, float] = {}


PutResult = Literal["added", "updated", "unchanged"]


class RawSource:
    """One source's file. Changes last once `connection.commit()` is called, or `writing` ends without error.

    A crawl keeps its frontier and responses in tables of its own on `connection`, so that they are committed
    together with the recipes.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.takedowns = Takedowns(frozenset())
        self.connection = sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=3600, uri=True)
        try:
            require_known_format(path, self.connection.execute("PRAGMA user_version").fetchone()[0])
            self.name: str = self.connection.execute("SELECT name FROM source").fetchone()[0]
        except sqlite3.DatabaseError as error:
            self.connection.close()
            if not error.sqlite_errorname.startswith(DAMAGE):
                raise
            raise DishlensError(f"{path} cannot be read ({error}). Restore it from a backup.") from error
        self.connection.execute("PRAGMA synchronous = NORMAL")

    def put(self, recipe: RawRecipe) -> PutResult:
        """Store a recipe in place of the one with its key. One that only moved within its file is unchanged.

        It keeps the time at which its key was first stored.
        """
        digest = recipe.digest
        stored = self.connection.execute("SELECT digest FROM recipes WHERE key = ?", (recipe.key,)).fetchone()
        if stored and stored[0] == digest:
            return "unchanged"
        if stored:
            self._keep_trace(recipe.key)
        query = f"SELECT {COLLECTED} FROM recipes" if stored else "SELECT collected_at FROM former_times"
        (first,) = self.connection.execute(f"{query} WHERE key = ?", (recipe.key,)).fetchone() or (None,)
        said = {name: value for name, value in vars(recipe).items() if value is not None or name == "title"}
        text = json.dumps({**said, "collected_at": first or recipe.collected_at or now()}, ensure_ascii=False)
        self.connection.execute("REPLACE INTO recipes VALUES (?, ?, ?)", (recipe.key, digest, text))
        return "updated" if stored else "added"

    def get(self, key: str) -> RawRecipe | None:
        stored = self.connection.execute("SELECT recipe FROM recipes WHERE key = ?", (key,)).fetchone()
        return RawRecipe(**json.loads(stored[0])) if stored else None

    def remove(self, key: str) -> None:
        """Leave a recipe out of later datasets. What it was read from stays."""
        self._keep_trace(key)
        self.connection.execute(f"REPLACE INTO former_times SELECT key, {COLLECTED} FROM recipes WHERE key = ?", (key,))
        self.connection.execute("DELETE FROM recipes WHERE key = ?", (key,))

    def is_outdated(self) -> bool:
        """Whether its recipes were stored by a release that read fewer fields."""
        return bool(self.connection.execute("PRAGMA application_id").fetchone()[0] < FIELDS_REVISION)

    def mark_up_to_date(self) -> None:
        self.connection.execute(f"PRAGMA application_id = {FIELDS_REVISION}")

    def set_collected(self, times: Mapping[str, str]) -> None:
        query = "UPDATE recipes SET recipe = json_set(recipe, '$.collected_at', ?2) WHERE key = ?1"
        self.connection.executemany(query, times.items())

    def _keep_trace(self, key: str) -> None:
        self.connection.execute(
            f"INSERT INTO former_recipes SELECT {TRACE} FROM recipes WHERE key = ?1"
            " EXCEPT SELECT * FROM former_recipes WHERE key = ?1",
            (key,),
        )

    def traces(self) -> Iterator[tuple[str, str | None, str | None]]:
        """The key, URL and photo of every recipe, as it is and as it has been."""
        return self.connection.execute(f"SELECT {TRACE} FROM recipes UNION ALL SELECT * FROM former_recipes")

    def refuses(self, recipe: RawRecipe) -> bool:
        """Whether it was taken down. A stored recipe with the same words was not meant, and stays."""
        return self.takedowns.cover(recipe) and self.get(recipe.key) is None

    def reject(self, origin: str, reason: Reason, detail: str | None = None) -> None:
        self.connection.execute("REPLACE INTO rejects VALUES (?, ?, ?)", (origin, str(reason), detail))

    def withdraw_reject(self, origin: str) -> None:
        self.connection.execute("DELETE FROM rejects WHERE origin = ?", (origin,))

    def withdraw_rejects(self, origin_prefix: str) -> None:
        self.connection.execute("DELETE FROM rejects WHERE substr(origin, 1, length(?1)) = ?1", (origin_prefix,))

    def keep_row(self, origin: str, row: str, recipe_id: str | None) -> None:
        """Keep an imported row as it came, and note the recipe that it gives or repeats."""
        digest = digest_of(row)
        self.connection.execute("INSERT OR IGNORE INTO imported_rows VALUES (?, ?, ?)", (digest, origin, row))
        if recipe_id:
            self.connection.execute("INSERT OR IGNORE INTO row_owners VALUES (?, ?)", (digest, recipe_id))

    def recipes(self) -> Iterator[RawRecipe]:
        for (text,) in self.connection.execute("SELECT recipe FROM recipes ORDER BY key"):
            yield RawRecipe(**json.loads(text))

    def keys(self) -> set[str]:
        return {key for (key,) in self.connection.execute("SELECT key FROM recipes")}

    def rejects(self) -> list[Reject]:
        return [Reject(self.name, *row) for row in self.connection.execute("SELECT * FROM rejects ORDER BY origin")]

    def count(self) -> int:
        return int(self.connection.execute("SELECT count(*) FROM recipes").fetchone()[0])

    def has_rows(self, table: str) -> bool:
        """A file of an earlier release may lack the table."""
        exists = self.connection.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", (table,)).fetchone()
        return bool(exists and self.connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone())

    def is_dropped(self) -> bool:
        """Whether its imports were taken back."""
        return self.has_rows("forms") and not any(map(self.has_rows, ("recipes", "rejects", "inputs")))

    def version(self) -> str:
        """A hash of the recipes and rejects, whatever order they came in."""
        digest = hashlib.sha256(repr([tuple(vars(reject).values()) for reject in self.rejects()]).encode())
        for (recipe,) in self.connection.execute("SELECT digest FROM recipes ORDER BY key"):
            digest.update(recipe.encode())
        return digest.hexdigest()[:16]

    def require_sound(self) -> None:
        """Read every page of the file."""
        try:
            (finding,) = self.connection.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.DatabaseError as error:
            finding = str(error)
        if finding != "ok":
            raise DishlensError(f"{self.path} is damaged ({' '.join(finding.split())}). Restore it from a backup.")

    def close(self) -> None:
        self.connection.close()


class RawSnapshot:
    """All sources as they stood at one moment, whatever is crawled or imported meanwhile."""

    def __init__(self, sources: list[RawSource]) -> None:
        self.sources = sorted(sources, key=lambda source: source.name)

    def versions(self) -> dict[str, str]:
        return {source.name: source.version() for source in self.sources if source.count() or source.rejects()}

    def count(self) -> int:
        return sum(source.count() for source in self.sources)

    def recipes(self) -> Iterator[RawRecipe]:
        for source in self.sources:
            yield from source.recipes()

    def photos(self) -> list[str]:
        query = "SELECT json_extract(recipe, '$.photo') FROM recipes"
        return [photo for source in self.sources for (photo,) in source.connection.execute(query) if photo]

    def rejects(self) -> list[Reject]:
        return [reject for source in self.sources for reject in source.rejects()]

    def require_recipes(self) -> None:
        if not self.count():
            raise DishlensError(
                "The workspace has no recipes. Add some with `dishlens import PATH` or `dishlens crawl URL`."
            )


@contextmanager
def writing(workspace: Workspace, name: str) -> Iterator[RawSource]:
    """The named source, created if it is new, for one writer at a time."""
    path = file_of(workspace, name)
    with workspace.lock(f"raw-{path.stem}"):
        Chain(workspace, LEDGER).require_intact()  # Else what was taken down could return.
        takedowns = read_takedowns(workspace)
        if takedowns.has("source", name):
            raise UsageError(f"The source {name} was taken down for good. If dishlens.toml lists it, remove it there.")
        if not path.exists():
            _create(path, name)
        with closing(RawSource(path)) as source, source.connection:
            source.connection.executescript(TRACES)
            source.takedowns = takedowns
            yield source


def file_of(workspace: Workspace, name: str) -> Path:
    stem = f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:60] or 'source'}-{digest_of(name)[:8]}"
    return workspace.root / "raw" / f"{stem}.sqlite"


@contextmanager
def snapshot(workspace: Workspace) -> Iterator[RawSnapshot]:
    sources = []
    try:
        for path in (workspace.root / "raw").glob("*.sqlite"):
            sources.append(source := RawSource(path))
            source.connection.execute("BEGIN")
            source.count()  # The first read fixes what the transaction sees.
        yield RawSnapshot(sources)
    finally:
        for source in sources:
            source.close()


def find_damage(workspace: Workspace) -> Iterator[str]:
    """It reads every page of every file. A server that is asked again and again reads a large one once an hour."""
    for path in sorted((workspace.root / "raw").glob("*.sqlite")):
        if path.stat().st_size < LARGE or time.monotonic() > _sound_until.get(path, 0):
            try:
                with closing(RawSource(path)) as source:
                    source.require_sound()
                _sound_until[path] = time.monotonic() + 3600
            except DishlensError as error:
                yield str(error)


def _create(path: Path, name: str) -> None:
    with replacing(path) as aside, closing(sqlite3.connect(aside)) as connection:
        connection.executescript(f"{TABLES} {TRACES} PRAGMA user_version = {FORMAT_VERSION};")
        connection.execute(f"PRAGMA application_id = {FIELDS_REVISION}")
        connection.execute("INSERT INTO source VALUES (?)", (name,))
        connection.commit()
        # With a write-ahead log, a dataset can be built from a snapshot while a crawl goes on writing.
        connection.execute("PRAGMA journal_mode = WAL")
