"""Tell WARC files, saved pages and the old Yummly API's answers from other files, by their content."""

import gzip
import re
import zlib
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path

HEAD_BYTES = 8192
ASSET = re.compile(r"\.(jpe?g|png|gif|webp|avif|heic|bmp|tiff?|svg|ico|css|js|woff2?|ttf|mp4|pdf)$", re.IGNORECASE)
HTML = re.compile(rb"\s*(?>(<!--.*?-->\s*|<\?xml[^>]*>\s*)*)<(!doctype html|html|head|body|meta|script)", re.I | re.S)
API_ANSWER = re.compile(
    rb'[\s[]*\{.*?("matches"\s*:\s*\[.*?"recipeName"|"attribution"\s*:\s*\{[^}]*yummly)', re.DOTALL | re.IGNORECASE
)


class FileKind(Enum):
    WARC = auto()
    PAGE = auto()
    API = auto()


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files in order, without hidden ones and links that lead out of it."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not (child.name.startswith(".") or child.is_symlink()) and (child.is_dir() or child.is_file()):
            yield from files_under(child)


def saved_files(path: Path) -> Iterator[tuple[Path, FileKind]]:
    return ((file, kind) for file in files_under(path) if not ASSET.search(file.name) and (kind := _kind_of(file)))


def _kind_of(path: Path) -> FileKind | None:
    head = _head(path).removeprefix(b"\xef\xbb\xbf")
    if head.startswith(b"WARC/"):
        return FileKind.WARC
    if API_ANSWER.match(head):
        return FileKind.API
    is_page = re.search(r"\.x?html?(\.gz)?$", path.name, re.I) or (HTML.match(head) and path.suffix != ".xls")
    return FileKind.PAGE if is_page else None


def _head(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            return file.read1(HEAD_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        with path.open("rb") as plain:
            return plain.read(HEAD_BYTES)
