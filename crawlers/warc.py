"""The responses in a WARC file, within the same limits as a crawl's."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

import brotli
from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeadersParserException

from crawlers.limits import GZIP_MAGIC, MAX_BYTES, MIB, read_limited, too_large, unpacked
from crawlers.records import FetchError, Kind, Outcome, Page
from crawlers.urls import web_url

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A gzipped file may unpack to this much, and this many times what has been read of it. Real ones reach about 10.
FREE_BYTES = 64 * MIB
MAX_RATIO = 200


@dataclass(frozen=True)
class Record:
    """A response whose body has not been read. It can be read until the next record is taken.

    A revisit has none: its body is that of another response with the same `digest`.
    """

    head: Page
    time: float | None
    _record: ArcWarcRecord

    @property
    def is_revisit(self) -> bool:
        return bool(self._record.rec_type == "revisit")

    @property
    def digest(self) -> str | None:
        return self._record.rec_headers.get_header("WARC-Payload-Digest") or None

    @property
    def revisited(self) -> str | None:
        return web_url((self._record.rec_headers.get_header("WARC-Refers-To-Target-URI") or "").strip("<>"))

    def page(self, kind: Kind) -> Page:
        stream = self._record.raw_stream
        body = read_limited(stream, kind)
        if getattr(stream, "limit", 0) or self._record.rec_headers.get_header("WARC-Truncated"):
            raise FetchError(Outcome.UNREADABLE, "the record is cut off")
        if self.head.headers.get("transfer-encoding", "").lower() == "chunked":
            body = ChunkedDataReader(io.BytesIO(body)).read()
        body = _decoded(body, self.head.headers.get("content-encoding", "").lower(), kind)
        return Page(self.head.url, body, self.head.headers, self.head.status)


def records(path: Path) -> Iterator[Record]:
    """Raises FetchError where the file is damaged, after the records before that point."""
    with path.open("rb") as file:
        yield from records_in(file)


def records_in(file: io.BufferedReader) -> Iterator[Record]:
    stream = _Unpacking(file) if file.peek(2).startswith(GZIP_MAGIC) else file
    try:
        for record in ArchiveIterator(stream):
            url = web_url((record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>"))
            if url and record.rec_type in ("response", "resource", "revisit"):
                yield Record(_head(url, record), _time(record), record)
    except (ArchiveLoadFailed, StatusAndHeadersParserException) as error:
        raise FetchError(Outcome.UNREADABLE, f"the WARC file is damaged ({str(error)[:100]})") from error


class _Unpacking:
    """Unpacks in small steps, also a file that was gzipped as a whole, which warcio would refuse."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._gzip = gzip.GzipFile(fileobj=file)

    def read(self, size: int) -> bytes:
        if self._gzip.tell() > FREE_BYTES + MAX_RATIO * self._file.tell():
            raise FetchError(Outcome.TOO_LARGE, f"the WARC file unpacks to over {MAX_RATIO} times its size")
        try:
            return self._gzip.read1(size)
        except (OSError, EOFError, zlib.error) as error:
            raise FetchError(Outcome.UNREADABLE, f"the WARC file is damaged or cut off ({error})") from error


def _head(url: str, record: ArcWarcRecord) -> Page:
    if record.http_headers is None:
        return Page(url, b"", {"content-type": record.content_type or ""})
    headers: dict[str, str] = {}
    for name, value in record.http_headers.headers:
        headers[name.lower()] = f"{headers.get(name.lower(), '')}\n{value}".lstrip("\n")
    status = record.http_headers.get_statuscode()
    return Page(url, b"", headers, int(status) if status.isdecimal() else 0)


def _time(record: ArcWarcRecord) -> float | None:
    try:
        return datetime.fromisoformat(record.rec_headers.get_header("WARC-Date") or "").timestamp()
    except ValueError:
        return None


def _decoded(body: bytes, encoding: str, kind: Kind) -> bytes:
    """Some tools keep the Content-Encoding header on a body that they have unpacked, so a failure is no fault."""
    limit = MAX_BYTES[kind]
    with suppress(zlib.error, brotli.error, zstd.ZstdError, EOFError):
        if encoding == "deflate":  # Many servers leave out zlib's header.
            has_header = body[:1] == b"x" and int.from_bytes(body[:2]) % 31 == 0
            stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            plain = stream.decompress(body, limit + 1)
            body = plain if stream.eof or has_header or len(plain) > limit else body
        elif encoding == "zstd":
            body = zstd.ZstdFile(io.BytesIO(body)).read(limit + 1)
        elif encoding == "br":
            body = brotli.Decompressor().process(body, output_buffer_limit=limit + 1)
    if len(body) > limit:
        raise too_large(kind)
    return unpacked(body, kind)
