"""Users' text files, in whatever encoding their editor or spreadsheet saved them."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipelines.errors import DishlensError, UsageError

# Left to choose among all that it knows, chardet takes short Western text for rarer code pages.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs", "cp1252"]
SAMPLE_BYTES = 100_000
# Western accents sit inside words, as in "Größe". Chinese characters, of two bytes each, stand apart from letters.
CHINESE_WORD = re.compile(r"(?<![A-Za-z])[\u4e00-\u9fff](?![A-Za-z])|[\u4e00-\u9fff]{2}")
NO_WESTERN_WORD = re.compile(rb"[\xc0-\xff]{4}")


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text, without a byte order mark and with `\\n` at each line's end."""
    require_file(path)
    return decode_text(path.read_bytes(), str(path), encoding)


def decode_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """As `read_text`, for bytes that errors call `name`."""
    encoding = encoding or detect_encoding([data], name)
    with decoding(name, encoding):
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().removeprefix("\ufeff")


def require_file(path: Path) -> None:
    if path.is_dir():
        raise DishlensError(f"{path} is a folder. Name a file.")
    if not path.exists():
        raise DishlensError(f"There is no file {path}. Check the path.")


def detect_encoding(blocks: Iterable[bytes], name: str) -> str:
    """The encoding of a file that comes in blocks of whole lines. Only lines beyond plain ASCII can tell."""
    sample = bytearray()
    for block in blocks:
        if _is_wide(block):
            return _guess(block[:SAMPLE_BYTES], name)
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        if len(sample) >= SAMPLE_BYTES:
            break
    damaged = _damage_as_utf8(sample)
    if damaged and _is_everyday_chinese(sample):
        return "gb18030"
    sound = len(sample.decode("utf-8", "ignore")) - len(sample.decode("ascii", "ignore"))
    # UTF-8 with a stray byte must fail as UTF-8: under any other name, all its accents would be garbled silently.
    return "utf-8" if sound >= damaged else _guess(bytes(sample), name)


def _is_wide(block: bytes) -> bool:
    """Whether its zero bytes are those of UTF-16, UTF-32 or a binary file, and no strays in UTF-8."""
    zeros = block.count(0)
    return zeros > 0 and (zeros * 3 > len(block) or _damage_as_utf8(block) > 0)


def _damage_as_utf8(data: bytes | bytearray) -> int:
    return data.decode("utf-8", "replace").count("\ufffd") - data.count("\ufffd".encode())


def _is_everyday_chinese(sample: bytearray) -> bool:
    """A few characters are too little for chardet's statistics, but their bytes have a telling shape."""
    try:
        return bool(CHINESE_WORD.search(sample.decode("gb2312")))
    except UnicodeDecodeError:
        return False


def _guess(sample: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise DishlensError(f"{name} is not a text file. Save it as UTF-8 text.")
    if codecs.lookup(encoding).name == "cp1252" and NO_WESTERN_WORD.search(sample):
        raise DishlensError(f"The encoding of {name} is not recognised. Save it as UTF-8, or name it with --encoding.")
    return encoding


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    """Turn a failure to decode into a message that shows the place."""
    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise UsageError(f"`{encoding}` is no encoding. Try utf-8, gb18030 or cp1252.") from error
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10].decode(error.encoding, "replace")
        raise DishlensError(
            f"{name} is not all {encoding}: it has a stray byte in {near!r}. Mend that, or save the file as UTF-8."
        ) from error
    except UnicodeError as error:
        raise DishlensError(f"{name} is not {encoding} ({error}). Save it as UTF-8.") from error
