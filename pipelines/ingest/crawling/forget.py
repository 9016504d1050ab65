"""Purge a recipe from what crawls and imports of pages have stored, for a takedown."""

import sqlite3

from pipelines.ingest.crawling.schema import exists
from pipelines.store.files import digest_of
from pipelines.store.raw import RawSource


def forget_recipe(raw: RawSource, key: str) -> None:
    """Remove the recipe, every response that ever held it and its photos' URLs, and never store them again.

    Other recipes from those pages stay, and only hashes are remembered. The photos' files are left to the caller, as
    another source may have the same photo.
    """
    db = raw.connection
    db.execute("PRAGMA secure_delete = ON")
    sightings = db.execute("SELECT page, own, photo_url FROM sightings WHERE key = ?", (key,)).fetchall()
    for table in ("sightings", "copies"):
        db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))
    if raw.has_rows("moves"):
        for (moved,) in db.execute("DELETE FROM moves WHERE lasting_key = ? RETURNING key", (key,)).fetchall():
            mark_forgotten(db, moved)
    raw.remove(key)
    mark_forgotten(db, key)
    for page, own, _ in sightings:
        db.execute("DELETE FROM responses WHERE url = ?", (page,))
        if own:
            db.execute("DELETE FROM frontier WHERE url = ?", (page,))
            raw.withdraw_reject(page)
            mark_forgotten(db, page)
    unused = {url for _, _, url in sightings if url and not exists(db, "copies WHERE photo_url = ?", url)}
    db.executemany("DELETE FROM frontier WHERE url = ?", [(url,) for url in unused])


def mark_forgotten(db: sqlite3.Connection, key_or_url: str) -> None:
    db.execute("INSERT OR IGNORE INTO forgotten_by_crawls VALUES (?)", (digest_of(key_or_url),))
