"""Stage outputs: immutable folders, each named by a key of what went into it."""

import logging
import platform
import shutil
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError
from pipelines.store.files import digest_of, file_digest, flush, now, read_json, write_json
from pipelines.store.workspace import Workspace

MANIFEST = "manifest.json"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Spec:
    """All that decides an output, as JSON values. Raise `revision` when a stage's code changes its result."""

    kind: str
    revision: int
    inputs: Mapping[str, Any]
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None

    @property
    def key(self) -> str:
        return digest_of(asdict(self))


@dataclass(frozen=True)
class Artifact:
    """A finished output."""

    path: Path

    @property
    def key(self) -> str:
        return self.path.name

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return read_json(self.path / MANIFEST)

    @property
    def inputs(self) -> dict[str, Any]:
        return dict(self.manifest["inputs"])

    @property
    def summary(self) -> dict[str, Any]:
        """What the stage said of its output, such as row counts."""
        return dict(self.manifest["summary"])


def find(workspace: Workspace, kind: str, key: str) -> Artifact | None:
    path = workspace.root / kind / key
    return Artifact(path) if (path / MANIFEST).is_file() else None


def get(workspace: Workspace, kind: str, key: str) -> Artifact:
    artifact = find(workspace, kind, key)
    if artifact is None:
        raise DishlensError(f"{workspace.root / kind / key} is missing. Run `dishlens run` to make it again.")
    return artifact


def history(workspace: Workspace, kind: str) -> list[Artifact]:
    """Every finished output of a kind, oldest first."""
    created = {}
    for artifact in (Artifact(path.parent) for path in (workspace.root / kind).glob(f"*/{MANIFEST}")):
        with suppress(FileNotFoundError):  # It has just been discarded.
            created[artifact] = artifact.manifest["created"]
    return sorted(created, key=created.__getitem__)


def ensure(
    workspace: Workspace,
    spec: Spec,
    write: Callable[[Path], Mapping[str, Any]],
    *,
    libraries: tuple[str, ...] = (),
    into: str | None = None,
) -> Artifact:
    """The output for `spec`, made by `write` unless it exists.

    `write` fills an empty folder and returns a summary for the manifest. The folder takes its place by one rename,
    so a failure or a kill leaves nothing half-made in sight. `libraries` are the distributions to record.
    `into` names another folder than the kind's, for an output that must pass a check before others see it.
    """
    kind = into or spec.kind
    if artifact := find(workspace, kind, spec.key):
        return artifact
    name = f"{spec.kind}-{spec.key}"
    with workspace.lock(name):
        if artifact := find(workspace, kind, spec.key):
            return artifact
        aside = workspace.root / "tmp" / name
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(parents=True)
        try:
            _write_manifest(aside, spec, write(aside), libraries)
            path = workspace.root / kind / spec.key
            path.parent.mkdir(exist_ok=True)
            shutil.rmtree(path, ignore_errors=True)  # Without a manifest it is no output.
            aside.rename(path)
            flush(path.parent)
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    return Artifact(path)


def discard(workspace: Workspace, path: Path) -> None:
    """Delete an output's folder, if it is there. It leaves by one rename, so a kill leaves no half of it in sight."""
    if path.exists():
        aside = workspace.root / "tmp" / f"discarded-{uuid.uuid4().hex}"
        aside.parent.mkdir(exist_ok=True)
        shutil.rmtree(path.rename(aside))


def _write_manifest(folder: Path, spec: Spec, summary: Mapping[str, Any], libraries: tuple[str, ...]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    for path in files:
        flush(path)
    versions = {name: version(name) for name in ("dishlens", *libraries)}
    manifest = {
        "key": spec.key,
        **asdict(spec),
        "created": now(),
        "libraries": {"python": platform.python_version(), **versions},
        "files": {path.relative_to(folder).as_posix(): file_digest(path) for path in files},
        "summary": summary,
    }
    write_json(folder / MANIFEST, manifest)


def current(workspace: Workspace, role: str) -> Artifact | None:
    """The output that now fills a role, such as "dataset" or "vocabulary"."""
    path = _pointer(workspace, role)
    if not path.exists():
        return None
    pointer = read_json(path)
    return find(workspace, pointer["kind"], pointer["key"])


def make_current(workspace: Workspace, role: str, artifact: Artifact) -> None:
    if current(workspace, role) != artifact:
        write_json(_pointer(workspace, role), {"kind": artifact.path.parent.name, "key": artifact.key})


def roles(workspace: Workspace) -> list[str]:
    return sorted(path.stem for path in (workspace.root / "current").glob("*.json"))


def withdraw(workspace: Workspace, artifact: Artifact) -> None:
    """Delete an output, and first the pointers to it."""
    for role in roles(workspace):
        if current(workspace, role) == artifact:
            _pointer(workspace, role).unlink()
    discard(workspace, artifact.path)


def current_keys(workspace: Workspace, *wanted: str) -> tuple[str | None, ...]:
    """The keys that now fill these roles. It reads only the pointers, so it is a cheap way to notice a change."""
    return tuple(artifact.key if (artifact := current(workspace, role)) else None for role in wanted)


def _pointer(workspace: Workspace, role: str) -> Path:
    return workspace.root / "current" / f"{role}.json"
