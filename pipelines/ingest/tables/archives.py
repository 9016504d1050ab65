"""Unpack a zip file into the workspace, so that it can be read as a folder."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.errors import DishlensError
from pipelines.ingest.tables.limits import MAX_ARCHIVE_DEPTH, MAX_MEMBERS, max_unpacked
from pipelines.store.workspace import Workspace

INNER_ARCHIVE = re.compile(r"\.(?:zip|paprikarecipes|melarecipes)$", re.IGNORECASE)


def is_archive(path: Path) -> bool:
    """An xlsx workbook is a zip file too."""
    if not path.is_file() or not zipfile.is_zipfile(path):
        return False
    with _opened(path, None) as archive:
        return not {"[Content_Types].xml", "mimetype"} & set(archive.namelist())


@contextmanager
def unpacked(workspace: Workspace, path: Path, encoding: str | None) -> Iterator[Path]:
    """A passing folder, which is named as the archive and lies in one that is named as the archive's."""
    (scratch := workspace.root / "tmp").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch, prefix="unpacked-") as temporary:
        folder = Path(temporary, path.resolve().parent.name, path.stem)
        folder.mkdir(parents=True)
        try:
            _Unpacking(path, encoding).into(folder, path, depth=1)
            yield folder
        except DishlensError as error:
            error.args = (str(error).replace(str(folder), str(path)),)
            raise


class _Unpacking:
    """The limits hold for an archive with those in it. `zipfile` writes no link, and no path that leads out."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding
        self._members = self._bytes = 0

    def into(self, folder: Path, path: Path, depth: int) -> None:
        with _opened(path, self._encoding) as archive:
            members = [each for each in archive.infolist() if not each.filename.startswith("__MACOSX/")]
            self._require_room(members, folder)
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # As some Windows programs write them
                file = Path(archive.extract(member, folder))
                if depth < MAX_ARCHIVE_DEPTH and INNER_ARCHIVE.search(file.name) and is_archive(file):
                    self.into(file.with_suffix(""), file, depth + 1)

    def _require_room(self, members: list[zipfile.ZipInfo], folder: Path) -> None:
        self._members += len(members)
        self._bytes += (size := sum(member.file_size for member in members))
        advice = "If it is sound, unpack it and import the folder."
        if self._members > MAX_MEMBERS:
            raise DishlensError(f"{self._path} has over {MAX_MEMBERS:,} files, the limit for a zip file. {advice}")
        if self._bytes > (limit := max_unpacked(self._path.stat().st_size)):
            raise DishlensError(f"{self._path} unpacks to over {limit // 2**20:,} MiB, its limit. {advice}")
        if size > shutil.disk_usage(folder.parent).free:
            raise DishlensError(f"{self._path} unpacks to {size / 2**30:.1f} GiB, which the workspace's disk lacks.")


@contextmanager
def _opened(path: Path, encoding: str | None) -> Iterator[zipfile.ZipFile]:
    try:
        try:
            archive = zipfile.ZipFile(path, metadata_encoding=encoding or "utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(path)
        with archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError) as error:
        cause = "it needs a password" if "password" in str(error) else error
        raise DishlensError(f"{path} cannot be unpacked ({cause}). Unpack it, and import the folder.") from error
