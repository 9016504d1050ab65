"""How large a response may be, as sent and unpacked."""

import gzip
import io
import zlib
from typing import IO

from crawlers.records import FetchError, Kind, Outcome

MIB = 2**20
MAX_BYTES = {Kind.PAGE: 16 * MIB, Kind.INDEX: 64 * MIB, Kind.PHOTO: 32 * MIB}
GZIP_MAGIC = b"\x1f\x8b"


def too_large(kind: Kind) -> FetchError:
    return FetchError(Outcome.TOO_LARGE, f"the {kind} is over {MAX_BYTES[kind] // MIB} MiB, as sent or unpacked")


def read_limited(stream: IO[bytes] | io.BufferedIOBase, kind: Kind) -> bytes:
    """Read to the end, but never further than the limit."""
    data = stream.read(MAX_BYTES[kind] + 1)
    if len(data) > MAX_BYTES[kind]:
        raise too_large(kind)
    return data


def unpacked(body: bytes, kind: Kind) -> bytes:
    """The content of a gzip file, known by its first bytes. Anything else is returned as it is."""
    if not body.startswith(GZIP_MAGIC):
        return body
    try:
        return read_limited(gzip.GzipFile(fileobj=io.BytesIO(body)), kind)
    except (OSError, EOFError, zlib.error) as error:
        raise FetchError(Outcome.UNREADABLE, f"the gzip file is damaged or cut off ({error})") from error
