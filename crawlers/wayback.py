"""The Wayback Machine's protocol: its CDX catalogue and its raw captures."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote_plus, urlencode

from crawlers.records import FetchError, Outcome, Page
from crawlers.urls import path_of

HOME = "https://web.archive.org"
CATALOGUE = f"{HOME}/cdx/search/cdx"
COLUMNS = ("urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length")
ROWS_PER_PAGE = 5000

# 80% of the archive's hard limits: 24 catalogue calls a minute, and 8 captures a second.
CATALOGUE_DELAY = 60 / 24
CAPTURE_DELAY = 1 / 8

EXCLUSION = re.compile(r"(Administrative|Robot)AccessControlException")
ERROR_HEADER = "x-archive-wayback-runtime-error"
CAPTURE_PATH = re.compile(r"/web/([0-9]{1,14})(?:[a-z]{2}_)?/(https?):/+(.+)")


@dataclass(frozen=True)
class Capture:
    timestamp: str
    original: str

    @property
    def url(self) -> str:
        """The address of the content as it was captured. An inexact time redirects to the nearest capture."""
        return f"{HOME}/web/{self.timestamp}id_/{self.original}"


def capture_at(url: str) -> Capture | None:
    """The capture that a URL of the archive, or of a mirror of it, stands for."""
    match = CAPTURE_PATH.search(path_of(url))
    return Capture(match[1], f"{match[2]}://{match[3]}") if match else None


def original_of(url: str) -> str:
    capture = capture_at(url)
    return capture.original if capture else url


def is_excluded(page: Page) -> bool:
    """Whether an error says that the archive will never serve this, which is no block of the crawler."""
    return page.status >= 400 and bool(EXCLUSION.search(page.text + page.headers.get(ERROR_HEADER, "")))


def catalogue_url(prefix: str, resume_key: str | None = None) -> str:
    """One page of the list of captures under `prefix`. Rows are not collapsed, which would leave only the oldest."""
    query = {
        "url": prefix,
        "matchType": "prefix",
        "filter": "statuscode:200",
        "output": "json",
        "limit": ROWS_PER_PAGE,
        "showResumeKey": "true",
    }
    url = f"{CATALOGUE}?{urlencode(query)}"
    if resume_key is None:
        return url
    # A key comes percent-encoded or in base64. The first must not be encoded again, and the second's + must be.
    return f"{url}&resumeKey={quote(unquote_plus(resume_key) if '%' in resume_key else resume_key, safe='')}"


def read_catalogue(page: Page) -> tuple[list[Capture], str | None]:
    """The captures of whole pages in a CDX answer, as JSON or text, and the key of the next answer."""
    rows = _rows(page.text.strip())
    resume_key = rows.pop()[0] if rows and len(rows[-1]) == 1 and [] in rows else None
    rows = [row for row in rows if row]
    columns = rows.pop(0) if rows and "timestamp" in rows[0] else COLUMNS
    records = [dict(zip(columns, row, strict=False)) for row in rows]
    if not all(record.get("timestamp", "").isdigit() and "original" in record for record in records):
        raise FetchError(Outcome.UNREADABLE, "the archive's answer is not a list of captures")
    whole = (record for record in records if record.get("statuscode", "200") == "200")
    return [Capture(record["timestamp"], record["original"]) for record in whole], resume_key


def _rows(text: str) -> list[list[str]]:
    if not text.startswith("["):
        return [line.split() for line in text.splitlines()]
    try:
        return [[str(cell) for cell in row] for row in json.loads(text)]
    except (ValueError, TypeError, RecursionError) as error:
        raise FetchError(Outcome.UNREADABLE, f"the archive's answer is damaged or cut off ({error})") from error
