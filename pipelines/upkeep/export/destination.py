"""Where an export goes: a folder, or a URL that pyarrow or fsspec can write to."""

import re
import string
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote, unquote

from pyarrow.fs import FileSelector, FileSystem, FileType

from pipelines.errors import DishlensError, UsageError
from pipelines.store.exports import CARD, filling
from pipelines.store.files import digest_of
from pipelines.store.workspace import Workspace

Create = Callable[[str], AbstractContextManager[IO[bytes]]]  # Opens a new file, by its path within the export

URL = re.compile(r"(?!file:)([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
PASSWORD = re.compile(r"(://[^/:@\s]*:)\S*@")
OF_PYARROW = re.compile(r"s3|gs|gcs|abfss?|hdfs|viewfs|fsspec\+.*")
EXPORTED = re.compile(r"README\.md|croissant\.json|vocabulary\.parquet|(data|originals)/[^/]+")


def writing_to(workspace: Workspace, target: str) -> AbstractContextManager[Create]:
    """The place must be new or empty. If the block fails, it stays so."""
    if not target.strip():
        raise UsageError("Name a folder or a URL to export to.")
    return _at_url(workspace, target) if URL.match(target) else _in_folder(workspace, _folder(target))


def displayed(target: str) -> str:
    """A folder's whole path, or a URL without its password."""
    return PASSWORD.sub(r"\1***@", target) if URL.match(target) else str(_folder(target))


def _folder(target: str) -> Path:
    is_url = target.lower().startswith("file://")
    return Path(unquote(target[7:].removeprefix("localhost")) if is_url else target).expanduser().resolve()


@contextmanager
def _in_folder(workspace: Workspace, folder: Path) -> Iterator[Create]:
    with filling(workspace, folder) as aside:

        def create(name: str) -> IO[bytes]:
            (aside / name).parent.mkdir(exist_ok=True)
            return (aside / name).open("wb")

        yield create


@contextmanager
def _at_url(workspace: Workspace, url: str) -> Iterator[Create]:
    """An object store cannot rename a folder, so files go straight to their places, beside a marker.

    By that marker, a rerun knows what a killed export from this workspace left.
    """
    with _reporting(url):
        store, root = _connect(url)
    marker = f".export-{digest_of(str(workspace.root))}.partial"
    make_folder = cache(store.create_dir)

    @contextmanager
    def create(name: str) -> Iterator[IO[bytes]]:
        with _reporting(url):
            make_folder(f"{root}/{name}".rpartition("/")[0])
            with store.open_output_stream(f"{root}/{name}", compression=None) as file:
                yield file

    def clear() -> None:
        for name in sorted(filter(EXPORTED.fullmatch, _files(store, root)), key=lambda name: name != CARD):
            store.delete_file(f"{root}/{name}")

    with workspace.lock(f"export-{digest_of(root)}"):
        with _reporting(url):
            found = _files(store, root)
            if found and not (marker in found and all(map(EXPORTED.fullmatch, found - {marker}))):
                raise UsageError(f"{displayed(url)} is not empty. Name a new place.")
            clear()
        with create(marker):
            pass
        try:
            yield create
        except BaseException:
            with suppress(Exception):  # If the store is what failed, the marker stays for the rerun.
                clear()
                store.delete_file(f"{root}/{marker}")
            raise
        with _reporting(url):
            store.delete_file(f"{root}/{marker}")


def _connect(url: str) -> tuple[FileSystem, str]:
    scheme, _, rest = url.partition("://")
    if (scheme := scheme.lower()) in ("http", "https"):
        raise UsageError("A web address cannot be written to. Name the store itself, as in s3://bucket/recipes.")
    is_own = OF_PYARROW.fullmatch(scheme)
    store, root = FileSystem.from_uri(
        f"{scheme}://{quote(rest, safe=string.punctuation)}" if is_own else f"fsspec+{scheme}://{rest}"
    )
    if not (root := root.rstrip("/")):
        raise UsageError(f"{displayed(url)} names no bucket or folder. Add one, as in s3://bucket/recipes.")
    return store, root


def _files(store: FileSystem, root: str) -> set[str]:
    if store.get_file_info(root).type == FileType.File:
        return {"."}
    found = store.get_file_info(FileSelector(root, allow_not_found=True, recursive=True))
    base = PurePosixPath("/", root)
    return {str(PurePosixPath("/", each.path).relative_to(base)) for each in found if each.is_file}


@contextmanager
def _reporting(url: str) -> Iterator[None]:
    try:
        yield
    except DishlensError:
        raise
    except Exception as error:  # Each of fsspec's stores has errors of its own.
        cause = PASSWORD.sub(r"\1***@", str(error) or type(error).__name__).rstrip(".")
        raise DishlensError(f"The export to {displayed(url)} failed: {cause}.") from error
