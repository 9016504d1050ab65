"""Open a table's file as a stream, unpacking it if it is gzipped."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from pipelines.errors import DishlensError
from pipelines.ingest.tables.limits import MAX_ROW_CHARACTERS, max_unpacked
from pipelines.text import detect_encoding, open_text

BLOCK = 2**20


def require_unpacked_size(path: Path, size: int) -> None:
    if size > (limit := max_unpacked(path.stat().st_size)):
        raise DishlensError(
            f"{path} unpacks to over {limit // 2**20:,} MiB, the limit for a file of its size. "
            "If it is sound, save it as plain CSV or JSON Lines."
        )


class TextFile:
    """A text file of any size, which can be read several times."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self._encoding = encoding

    @cached_property
    def encoding(self) -> str:
        with self._bytes() as stream:
            if isinstance(stream, gzip.GzipFile):
                require_unpacked_size(self.path, stream.seek(max_unpacked(self.path.stat().st_size) + 1))
                stream.rewind()
            return self._encoding or detect_encoding(stream, str(self.path))

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """The text after any byte order mark, with `\\n` at each line's end."""
        with self._bytes() as stream, open_text(stream, str(self.path), self.encoding) as text:
            yield text

    def lines(self) -> Iterator[str]:
        with self.open() as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_CHARACTERS + 1), ""), start=1):
                if len(line) > MAX_ROW_CHARACTERS:
                    raise DishlensError(
                        f"{self.path} line {number} is over the limit of {MAX_ROW_CHARACTERS:,} characters. Remove it."
                    )
                yield line

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as file:
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise DishlensError(f"{self.path} is damaged or cut off ({error}). Copy it again.") from error
