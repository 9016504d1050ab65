"""Responses as they came, so that a mended parser needs no new crawl."""

import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Iterator

from crawlers.records import Kind, Page
from crawlers.sources import Source, from_spec


class Responses:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def keep(self, url: str, kind: Kind, page: Page, reader: Source, fetched: float | None = None) -> None:
        """Keep every distinct body of a URL, with the source that read it. One seen before just becomes current."""
        digest = hashlib.sha256(page.body).hexdigest()
        headers = {name: value for name, value in page.headers.items() if name != "set-cookie"}
        facts = (fetched or time.time(), json.dumps(reader.to_spec()), page.url, json.dumps(headers), url, digest)
        update = "UPDATE responses SET fetched = max(fetched, ?), reader = ?, final_url = ?, headers = ?"
        if not self._db.execute(f"{update} WHERE url = ? AND digest = ?", facts).rowcount:
            self._db.execute(
                "INSERT INTO responses (fetched, reader, final_url, headers, url, digest, kind, body)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*facts, kind, zlib.compress(page.body, 3)),
            )

    def history(self, url: str) -> Iterator[tuple[Source, Page]]:
        """Newest first."""
        numbers = self._db.execute("SELECT id FROM responses WHERE url = ? ORDER BY fetched DESC, id DESC", (url,))
        for number in numbers.fetchall():
            query = "SELECT reader, final_url, headers, body FROM responses WHERE id = ?"
            [(reader, final_url, headers, body)] = self._db.execute(query, number)
            yield from_spec(*json.loads(reader)), Page(final_url, zlib.decompress(body), json.loads(headers))

    def latest(self, url: str) -> Page | None:
        return next((page for _, page in self.history(url)), None)

    def count(self, url: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM responses WHERE url = ?", (url,)).fetchone()[0])

    def page_urls(self) -> list[str]:
        return [url for (url,) in self._db.execute("SELECT DISTINCT url FROM responses WHERE kind = 'page'")]
