"""Every URL that a source has led to: whether it is due, and how its last visit ended."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import IntEnum

from crawlers.records import Kind, Link, Outcome, Page, Visit
from crawlers.urls import origin_of
from pipelines.ingest.crawling.schema import exists, sql_list

RESUME_WITHIN = 24 * 3600  # A crawl that was killed longer ago is begun anew, as its pages may have changed since.
NEWEST_CAPTURES = 3

SUCCESSES = (Outcome.READ, Outcome.NOT_MODIFIED)
FAILURES = (Outcome.FAILED, Outcome.BLOCKED, Outcome.FORBIDDEN, Outcome.UNREADABLE)
RETRIED = (*FAILURES, Outcome.DISALLOWED, Outcome.ADDRESS_REFUSED)
HAS_COPIES = "url IN (SELECT page FROM copies)"


class Priority(IntEnum):
    """New pages come before further indexes, so that a crawl with a limit, or a block, reads few indexes."""

    PHOTO = 0
    HUB = 1
    NEW = 2
    INDEX = 3
    RETRY = 4
    RECHECK = 5


INITIAL_PRIORITY = {Kind.PHOTO: Priority.PHOTO, Kind.PAGE: Priority.NEW, Kind.INDEX: Priority.INDEX}


class Frontier:
    def __init__(self, connection: sqlite3.Connection, *, archived: bool = False) -> None:
        self._db = connection
        self._archived = archived
        self.crawl = 0
        self.resumed_from = 0  # Pages visited in this crawl or a later one need no second look.

    def begin(self, url: str, mirror: str | None) -> None:
        before = self._db.execute("SELECT origin, mirror FROM crawls ORDER BY id DESC LIMIT 1").fetchone()
        now = (origin_of(url), mirror and origin_of(mirror))
        for old, new in zip(before or now, now, strict=True):
            if old and new and old != new:
                self._move(f"{old}/", f"{new}/")
        insert = "INSERT INTO crawls (started, origin, mirror) VALUES (?, ?, ?) RETURNING id"
        [(self.crawl,)] = self._db.execute(insert, (time.time(), *now))
        [(self.resumed_from,)] = self._db.execute(
            "SELECT coalesce(max(id), 0) + 1 FROM crawls WHERE finished OR started < ?", (time.time() - RESUME_WITHIN,)
        )

    def _move(self, old: str, new: str) -> None:
        """The site has a new address. What is known of its pages still holds."""
        for table, columns in (
            ("frontier", ("url", "addresses", "final_url")),
            ("copies", ("page", "photo_url", "recipe")),
            ("sightings", ("page", "photo_url")),
            ("responses", ("url",)),
            ("rejects", ("origin",)),
        ):
            changes = ", ".join(f"{column} = replace({column}, :old, :new)" for column in columns)
            self._db.execute(f"UPDATE OR REPLACE {table} SET {changes}", {"old": old, "new": new})

    def finish(self) -> None:
        self._db.execute("UPDATE crawls SET finished = 1 WHERE id = ?", (self.crawl,))

    def row(self, url: str) -> sqlite3.Row | None:
        cursor = self._db.execute("SELECT * FROM frontier WHERE url = ?", (url,))
        cursor.row_factory = sqlite3.Row
        return cursor.fetchone()

    def is_open(self, url: str) -> bool:
        """Whether the URL has yet to give an answer."""
        row = self.row(url)
        return row is None or row["outcome"] in (None, Outcome.FAILED, Outcome.BLOCKED)

    def update(self, url: str, **values: object) -> None:
        changes = ", ".join(f"{column} = :{column}" for column in values)
        self._db.execute(f"UPDATE frontier SET {changes} WHERE url = :url", {**values, "url": url})

    def add(self, link: Link, *, listed: bool = False) -> None:
        """Queue a link if it is new, or if what lists it says that it has changed."""
        known = self.row(link.url)
        if known is None:
            self._db.execute(
                "INSERT INTO frontier (url, kind, addresses, due, listed_in, lastmod) VALUES (?, ?, ?, ?, ?, ?)",
                (
                    *(link.url, link.kind, json.dumps(_best_captures(link.addresses) if listed else link.addresses)),
                    *(INITIAL_PRIORITY[link.kind], self.crawl if listed else 0, link.lastmod),
                ),
            )
        elif known["kind"] == Kind.PHOTO:
            if link.addresses[1:] and not known["photo"] and known["addresses"] == "[]":
                self.update(link.url, addresses=json.dumps(link.addresses))
        elif known["kind"] == Kind.INDEX and known["visited_in"] < self.crawl:
            if not (self._archived and link.lastmod and known["outcome"] in SUCCESSES):  # That never changes.
                self.update(link.url, due=Priority.INDEX)
        elif known["kind"] == Kind.PAGE:
            if known["outcome"] == Outcome.NOT_FOUND and known["visited_in"] < self.resumed_from:
                self.update(link.url, due=Priority.RETRY)
            if listed:
                self._relist(link, known)

    def _relist(self, link: Link, known: sqlite3.Row) -> None:
        earlier = known["lastmod"] if self._archived or known["listed_in"] == self.crawl else None
        lastmod = max(filter(None, (link.lastmod, earlier)), default=None)
        captures = json.dumps(_best_captures([*link.addresses, *json.loads(known["addresses"])]))
        self.update(link.url, listed_in=self.crawl, lastmod=lastmod, addresses=captures)
        if captures != known["addresses"] and known["outcome"] not in SUCCESSES:
            self.update(link.url, due=Priority.NEW)
        if known["visited_in"] == self.crawl and known["lastmod"] is None:
            self.update(link.url, read_lastmod=lastmod)
        elif lastmod and lastmod > (known["read_lastmod"] or "") and not self._just_failed(known):
            self.update(link.url, due=Priority.NEW)

    def _just_failed(self, known: sqlite3.Row) -> bool:
        return known["visited_in"] == self.crawl and known["outcome"] in RETRIED and not self._archived

    def queue(self, priority: Priority, where: str) -> None:
        """Queue the rows that meet a condition, in which :crawl and :resumed_from may stand."""
        self._db.execute(
            f"UPDATE frontier SET due = :priority WHERE due IS NULL AND ({where})",
            {"priority": priority, "crawl": self.crawl, "resumed_from": self.resumed_from},
        )

    def queue_failures(self) -> None:
        # The layout check leaves `new_fields` on the pages that it did not believe.
        doubted = "new_fields IS NOT NULL AND visited_in < :resumed_from"
        self.queue(Priority.RETRY, f"kind = 'page' AND (outcome IN {sql_list(*RETRIED)} OR {doubted})")
        if self._archived:  # The catalogue goes on at the page that failed.
            self.queue(Priority.INDEX, f"kind = 'index' AND outcome IN {sql_list(Outcome.FAILED, Outcome.BLOCKED)}")
        else:
            self.queue(Priority.RETRY, f"outcome IN {sql_list(Outcome.NO_RECIPE, Outcome.NOT_FOUND)} AND {HAS_COPIES}")
            self.queue(Priority.RETRY, "url IN (SELECT origin FROM rejects) AND visited_in < :resumed_from")

    def queue_failed_photos(self) -> None:
        failed = f"outcome IN {sql_list(*RETRIED, Outcome.NOT_FOUND)}"
        self.queue(Priority.PHOTO, f"kind = 'photo' AND {failed} AND url IN (SELECT photo_url FROM copies)")

    def queue_known(self, *, for_links: bool) -> None:
        """A page that has left the indexes may be deleted, but not if an index that we know could not be read."""
        if self._archived:
            return
        unlisted = "listed_in = 0" if self.lost_an_index() else "listed_in < :crawl"
        undated = "listed_in = :crawl AND (lastmod IS NULL OR lastmod IS NOT read_lastmod)"
        stale = "kind = 'page' AND visited_in < :resumed_from AND outcome != 'not_found'"
        if for_links:
            self.queue(Priority.HUB, f"{stale} AND NOT {HAS_COPIES} AND ({unlisted} OR {undated})")
        self.queue(Priority.RECHECK, f"{stale} AND ({undated} OR {unlisted} AND {HAS_COPIES})")

    def lost_an_index(self) -> bool:
        failed = f"kind = 'index' AND visited_in = ? AND outcome IN {sql_list(*FAILURES)} AND final_url IS NOT NULL"
        return exists(self._db, f"frontier WHERE {failed}", self.crawl)

    def take(self, kinds: Collection[Kind], busy: Collection[str]) -> Visit | None:
        query = "SELECT due, url FROM frontier WHERE kind = ? AND due IS NOT NULL ORDER BY due, visited_in LIMIT ?"
        heads = (
            next((head for head in self._db.execute(query, (kind, len(busy) + 1)) if head[1] not in busy), None)
            for kind in kinds
        )
        first = min(filter(None, heads), default=None)
        row = self.row(first[1]) if first else None
        return _visit(row) if row else None

    def take_photos(self, busy: Collection[str], has_room: Callable[[str], bool]) -> Iterator[Visit]:
        """In the order of their URLs, so that all of a full origin's are passed in one step."""
        query = "SELECT url FROM frontier INDEXED BY due_photos WHERE kind = 'photo' AND due IS NOT NULL AND url > ?"
        after = ""
        while urls := self._db.execute(f"{query} ORDER BY url LIMIT 16", (after,)).fetchall():
            for (after,) in urls:
                if after in busy:
                    continue
                if not has_room(origin := origin_of(after)):
                    after = max(after, f"{origin}/\U0010ffff")
                    break
                if row := self.row(after):
                    yield _visit(row)

    def record(self, visit: Visit, outcome: Outcome, detail: str | None = None) -> None:
        """A page that gave nothing stays due if further captures of it were listed meanwhile."""
        row = self.row(visit.url) if outcome not in SUCCESSES else None
        due = Priority.NEW if row and _visit(row).addresses != visit.addresses else None
        self.update(visit.url, due=due, visited_in=self.crawl, outcome=outcome, detail=detail)

    def record_answer(self, visit: Visit, outcome: Outcome, page: Page | None, detail: str | None = None) -> None:
        """Note a good answer, with the page unless it is unchanged. One listed as newer meanwhile stays due."""
        self.record(visit, outcome, detail)
        self._db.execute(
            "UPDATE frontier SET gone = 0, read_lastmod = coalesce(:lastmod, lastmod),"
            " due = CASE WHEN kind = 'page' AND lastmod > :lastmod THEN :new ELSE due END WHERE url = :url",
            {"lastmod": visit.lastmod, "new": Priority.NEW, "url": visit.url},
        )
        if page:
            etag, modified = (
                page.headers.get(name, "").partition("\n")[0] or None for name in ("etag", "last-modified")
            )
            self.update(visit.url, final_url=page.url, etag=etag, modified=modified)


def _best_captures(addresses: Iterable[str]) -> list[str]:
    """The newest few, and then the oldest, since bot checks come in runs."""
    captures = sorted(set(addresses), reverse=True)
    return captures[:NEWEST_CAPTURES] + captures[NEWEST_CAPTURES:][-1:]


def _visit(row: sqlite3.Row) -> Visit:
    validators = {"If-None-Match": row["etag"], "If-Modified-Since": row["modified"]}
    headers = {name: value for name, value in validators.items() if value}
    return Visit(
        row["url"],
        Kind(row["kind"]),
        row["lastmod"],
        tuple(json.loads(row["addresses"])),
        conditions={row["final_url"]: headers} if headers and row["new_fields"] is None else {},
        new=row["outcome"] is None,
        failed_before=row["outcome"] in FAILURES,
    )
