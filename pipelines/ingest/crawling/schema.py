"""The tables that crawling adds to a source's file, so that they are committed together with its recipes."""

import sqlite3

SAVED = "saved:"  # Stands before the URL of an imported page, which a crawled one does not replace.

TABLES = """
CREATE TABLE IF NOT EXISTS crawls (
    id INTEGER PRIMARY KEY, started REAL NOT NULL, finished INTEGER NOT NULL DEFAULT 0,
    origin TEXT NOT NULL, mirror TEXT
);
CREATE TABLE IF NOT EXISTS frontier (
    url TEXT PRIMARY KEY, kind TEXT NOT NULL, addresses TEXT NOT NULL,
    due INTEGER,                                        -- its priority while it is queued
    listed_in INTEGER NOT NULL DEFAULT 0, lastmod TEXT, -- the last crawl in which an index listed it
    visited_in INTEGER NOT NULL DEFAULT 0, outcome TEXT, detail TEXT,
    read_lastmod TEXT, final_url TEXT, etag TEXT, modified TEXT,
    fields TEXT, new_fields TEXT,                       -- of the page's recipe: as accepted, and as not yet judged
    gone INTEGER NOT NULL DEFAULT 0, photo TEXT
);
CREATE INDEX IF NOT EXISTS frontier_queue ON frontier (kind, due, visited_in) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS due_photos ON frontier (url) WHERE kind = 'photo' AND due IS NOT NULL;
CREATE TABLE IF NOT EXISTS responses (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, kind TEXT NOT NULL, digest TEXT NOT NULL, fetched REAL NOT NULL,
    reader TEXT NOT NULL, final_url TEXT NOT NULL, headers TEXT NOT NULL, body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS responses_by_url ON responses (url, fetched);
CREATE TABLE IF NOT EXISTS copies (
    key TEXT NOT NULL, page TEXT NOT NULL, title TEXT, photo_url TEXT, recipe TEXT NOT NULL, PRIMARY KEY (key, page)
);
CREATE INDEX IF NOT EXISTS copies_by_page ON copies (page);
CREATE INDEX IF NOT EXISTS copies_by_photo ON copies (photo_url);
CREATE TABLE IF NOT EXISTS sightings (                  -- wherever a recipe has ever been, for a takedown
    key TEXT NOT NULL, page TEXT NOT NULL, photo_url TEXT NOT NULL, own INTEGER NOT NULL,
    PRIMARY KEY (key, page, photo_url)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS moves (key TEXT PRIMARY KEY, lasting_key TEXT NOT NULL);  -- of recipes with a new URL
CREATE TABLE IF NOT EXISTS placeholders (photo TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS pauses (site TEXT PRIMARY KEY, until REAL NOT NULL);
CREATE TABLE IF NOT EXISTS forgotten_by_crawls (digest TEXT PRIMARY KEY);
"""


def was_crawled(connection: sqlite3.Connection) -> bool:
    return exists(connection, "sqlite_master WHERE name = 'responses'")


def exists(connection: sqlite3.Connection, rows: str, *values: object) -> bool:
    return connection.execute(f"SELECT 1 FROM {rows} LIMIT 1", values).fetchone() is not None


def sql_list(*values: str) -> str:
    """An SQL list of our own constants."""
    return "(" + ", ".join(f"'{value}'" for value in values) + ")"
