"""The one folder that holds all state."""

import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from pipelines.errors import DishlensError
from pipelines.settings import Settings, load_settings
from pipelines.store.files import read_json, write_json
from training.options import Preset

ENVIRONMENT_VARIABLE = "DISHLENS_WORKSPACE"
MARKER = "workspace.json"

log = logging.getLogger(__name__)


def locate(folder: Path | None = None) -> Path:
    """The workspace's folder: the given one, else $DISHLENS_WORKSPACE, else ./workspace."""
    return Path(folder or os.environ.get(ENVIRONMENT_VARIABLE) or "workspace").expanduser().resolve()


class Workspace:
    """A workspace, created on first use. Paths stored in it are relative, so it can be moved. A bundle is read-only.

    A `preset` replaces that of the settings, so that a machine can follow another's choice.
    """

    def __init__(self, folder: Path | None = None, preset: Preset | None = None) -> None:
        self.root = locate(folder)
        self._preset = preset
        self._is_exclusive = False
        marker = self.root / MARKER
        self.read_only = False
        if marker.exists():
            self.read_only = bool(read_json(marker).get("read_only"))
        elif self.root.is_file():
            raise DishlensError(f"The workspace {self.root} is a file. Name a folder with --workspace.")
        else:
            write_json(marker, {})

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root).pinned_to(self._preset)

    def require_writable(self) -> None:
        if self.read_only:
            raise DishlensError(
                f"{self.root} is a bundle, which only answers `search`, `caption`, `find`, `ingredients` and `serve`. "
                "Do this in the workspace that it was made from, then bundle that again."
            )

    @contextmanager
    def lock(self, name: str, *, holds_data: bool = True) -> Iterator[None]:
        """Hold the named lock, waiting for any other holder. A killed holder frees it. It is not re-entrant."""
        self.require_writable()
        with self.in_use() if holds_data else nullcontext():
            lock = FileLock(self.root / "locks" / f"{name}.lock")
            try:
                lock.acquire(timeout=1)
            except Timeout:
                log.info("Waiting for another run that works on %s", name)
                lock.acquire()
            try:
                yield
            finally:
                lock.release()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep `gc` and `forget` from deleting anything meanwhile. Any number may hold this, as most locks do."""
        is_safe = self._is_exclusive or self.read_only
        with nullcontext() if is_safe else self._flock(fcntl.LOCK_SH, "`gc` or `forget`"):
            yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Wait until no job uses the workspace, and make new ones wait."""
        self.require_writable()
        with self._flock(fcntl.LOCK_EX, "the running jobs"):
            self._is_exclusive = True
            try:
                yield
            finally:
                self._is_exclusive = False

    @contextmanager
    def _flock(self, mode: int, others: str) -> Iterator[None]:
        (self.root / "locks").mkdir(exist_ok=True)
        with (self.root / "locks" / "workspace.lock").open("a+") as file:
            try:
                fcntl.flock(file, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                log.info("Waiting for %s to finish", others)
                fcntl.flock(file, mode)
            yield
