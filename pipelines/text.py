"""Users' text files, in whatever encoding their editor or spreadsheet saved them."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from pipelines.errors import DishlensError, UsageError

SAMPLE_BLOCKS, BLOCK_BYTES = 64, 4096

log = logging.getLogger(__name__)


def read_text(path: Path) -> str:
    """A file's text, without a byte order mark and with `\\n` at each line's end."""
    require_file(path)
    return decode_text(path.read_bytes(), str(path))


def decode_text(data: bytes, name: str) -> str:
    """As `read_text`, for bytes that messages call `name`."""
    with open_text(io.BytesIO(data), name, detect_encoding(io.BytesIO(data), name)) as text:
        return text.read()


def require_file(path: Path) -> None:
    if path.is_dir():
        raise DishlensError(f"{path} is a folder. Name a file.")
    if not path.exists():
        raise DishlensError(f"There is no file {path}. Check the path.")


def detect_encoding(stream: IO[bytes], name: str) -> str:
    """The sample leaves out blocks of plain ASCII, as a large file's first accent may come late."""
    import chardet

    blocks = (block for block in iter(lambda: stream.read(BLOCK_BYTES), b"") if not block.isascii() or 0 in block)
    sample = b"".join(islice(blocks, SAMPLE_BLOCKS))
    encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]
    if encoding is None:
        raise DishlensError(f"{name} is not a text file. Save it as UTF-8 text.")
    if encoding.lower() not in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):  # Any other is a statistical guess.
        log.warning("Reading %s as %s. If that garbles it, save it as UTF-8 or use --encoding.", name, encoding)
    return encoding


@contextmanager
def open_text(stream: IO[bytes], name: str, encoding: str) -> Iterator[IO[str]]:
    """The text after any byte order mark. A failure to decode becomes a message that shows the place."""
    try:
        text = io.TextIOWrapper(stream, encoding)
    except LookupError as error:
        raise UsageError(f"`{encoding}` is no encoding. Try utf-8, gb18030 or cp1252.") from error
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10].decode(error.encoding, "replace")
        raise DishlensError(
            f"{name} is not all {encoding}: it has a stray byte in {near!r}. Mend that, or save the file as UTF-8."
        ) from error
    except UnicodeError as error:
        raise DishlensError(f"{name} is not {encoding} ({error}). Save it as UTF-8.") from error
