"""Remove a takedown's subject from raw data, photos, caches and features. Each step is safe to repeat."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipelines.errors import DishlensError
from pipelines.features.store import FeatureStore, feature_stores
from pipelines.features.texts import TOWER, text_item
from pipelines.ingest.crawling.forget import forget_recipe
from pipelines.ingest.crawling.schema import was_crawled
from pipelines.store import forms, raw
from pipelines.store.artifacts import KINDS, Retention
from pipelines.store.files import digest_of, replacing
from pipelines.store.kinds import DatasetVersion, EncoderWeights
from pipelines.store.raw import RawSource
from pipelines.store.tables import TEXT, read_table
from pipelines.store.workspace import Workspace
from pipelines.upkeep import inventory
from pipelines.upkeep.subjects import Subject


def purge_raw(workspace: Workspace, subject: Subject) -> None:
    for name in subject.keys if subject.whole else ():
        file = raw.file_of(workspace, name)
        for ending in ("", "-wal", "-shm"):
            Path(f"{file}{ending}").unlink(missing_ok=True)
    for file in workspace.root.glob("raw/*.sqlite"):
        with closing(RawSource(file)) as source:
            db, keys = source.connection, subject.keys.get(source.name, [])
            db.executescript(f"PRAGMA secure_delete = ON; {raw.TRACES}")
            with db:
                if keys and not was_crawled(db):
                    forms.begin_forms(source)
                    forms.forget_forms(source, keys)
                for key in keys:
                    _remove_recipe(source, key)
                if was_crawled(db):  # The URLs of a table's photos are kept in a source of their own.
                    db.executemany("DELETE FROM frontier WHERE url = ?", _urls_of(db, set(subject.photos)))
            if keys:
                db.execute("VACUUM")  # Pages that earlier edits freed may still hold the text.
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise DishlensError(f"Another program keeps {file} open. Close it, and run this again.")


def _remove_recipe(source: RawSource, key: str) -> None:
    db, recipe_id = source.connection, digest_of([source.name, key])
    if was_crawled(db):
        forget_recipe(source, key)
    source.remove(key)
    for table in ("former_recipes", "former_times"):
        db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))
    rows = db.execute("DELETE FROM row_owners WHERE id = ? RETURNING digest", (recipe_id,)).fetchall()
    for digest in rows:
        for (origin,) in db.execute("DELETE FROM imported_rows WHERE digest = ? RETURNING origin", digest).fetchall():
            db.execute("DELETE FROM rejects WHERE origin = ? AND reason LIKE 'duplicate%'", (origin,))


def _urls_of(db: sqlite3.Connection, photos: set[str]) -> list[tuple[str]]:
    known = db.execute("SELECT url, photo FROM frontier WHERE photo IS NOT NULL")
    return [(url,) for url, photo in known if photo in photos]


def purge_photos(workspace: Workspace, subject: Subject) -> None:
    """The files, and what was computed from them: thumbnails and features."""
    for photo in subject.photos:
        (workspace.root / photo).unlink(missing_ok=True)
    for part in workspace.root.glob("cache/fingerprints-*/[0-9]*.parquet"):
        table = read_table(part)
        kept = table.filter(pc.invert(pc.is_in(table["photo"], pa.array(subject.photos, TEXT))))
        if len(kept) < len(table):
            with replacing(part) as aside:
                pq.write_table(kept, aside, compression="zstd")
    items = {Path(photo).stem for photo in subject.photos}
    for store in feature_stores(workspace):
        store.drop(items.__contains__)


def purge_texts(workspace: Workspace) -> None:
    """A text's vector is known only by a hash, so all go but those of the current dataset's recipes."""
    encoders = EncoderWeights.history(workspace)
    if stores := [FeatureStore(workspace, e.key) for e in encoders if e.settings.get("kind") == TOWER]:
        from pipelines.models.inputs import dataset_recipes
        from training.retrieval.recipe_texts import texts_of
        from training.tower_options import Part

        dataset = DatasetVersion.current(workspace)
        parts = [texts_of(dataset_recipes(dataset), part) for part in get_args(Part)] if dataset else []
        kept = {text_item(text) for texts in parts for text in texts}
        for store in stores:
            store.drop(lambda item: item not in kept)


def purge_leftovers(workspace: Workspace) -> None:
    """Unfinished work, and caches that are cheap to make again. Any of them may hold or name the subject."""
    caches = (kind.folder for kind in KINDS.values() if kind.retention is Retention.CACHE)
    folders = ("checkpoints", "plans", "cache/imports", *caches)
    for path in [*inventory.half_written(workspace), *inventory.own_files(workspace, *folders)]:
        inventory.delete(workspace, path)
