"""Atomic writes, and the JSON files that carry a format version."""

import getpass
import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError

FORMAT_VERSION = 1

_sorted_json = json.JSONEncoder(sort_keys=True).encode  # `json.dumps` would make an encoder for each call.


def flush(path: Path) -> None:
    """Force a file, or a folder's list of names, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a file name beside `path`. What is written there replaces `path` if the block succeeds.

    Any write survives a killed process whole or not at all; a durable one survives a power cut too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield aside
        if durable:
            flush(aside)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write `content` atomically, under the current format version."""
    text = json.dumps({"format_version": FORMAT_VERSION, **content}, indent=2, ensure_ascii=False)
    with replacing(path) as aside:
        aside.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` wrote."""
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        version = int(content["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise DishlensError(f"{path} is damaged ({error}). Restore it from a backup.") from error
    require_known_format(path, version)
    return content


def require_known_format(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise DishlensError(
            f"{path} has format {version}, and this dishlens reads up to {FORMAT_VERSION}. Upgrade dishlens."
        )


def now() -> str:
    """The time as records give it, which sorts as text."""
    return datetime.now(UTC).isoformat()


def days_since(time: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(time)) / timedelta(days=1)


def operator() -> str:
    """Who runs this process, for the record."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # In a container, the user may have no name.
        return f"user {os.getuid()}"


def digest_of(value: Any) -> str:
    """A short hash of any JSON value, whatever the order of its keys."""
    return hashlib.sha256(_sorted_json(value).encode()).hexdigest()[:16]


def state_of_files(paths: Iterable[str]) -> str:
    """A hash of the files' sizes and times, which tells cheaply whether any has changed or gone."""
    digest = hashlib.sha256()
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the call)
            digest.update(b"%d %d," % (status.st_size, status.st_mtime_ns))
        except OSError:
            digest.update(b"missing,")
    return digest.hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
