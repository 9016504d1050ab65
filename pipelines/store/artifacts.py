"""Stage outputs: immutable folders, each named by a key of what went into it. `kinds` declares what kinds there are."""

import platform
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from pipelines.errors import DishlensError
from pipelines.store.files import digest_of, file_digest, flush, now, read_json, write_json
from pipelines.store.workspace import Workspace

MANIFEST = "manifest.json"
KEY = re.compile(r"[0-9a-f]{16}")
# Those whose versions can change an output. Each manifest records them.
LIBRARIES = (
    *("numpy", "scipy", "pyarrow", "pillow", "imagehash", "matplotlib"),
    *("rapidfuzz", "wordfreq", "opencc", "pypinyin", "torch", "torchvision", "timm", "transformers"),
)
KINDS: dict[str, type["Artifact"]] = {}  # By folder, each after its parents

SummaryT = TypeVar("SummaryT", bound=Mapping[str, Any])
ArtifactT = TypeVar("ArtifactT", bound="Artifact")
Writer = Callable[[Path], Mapping[str, Any]]


class Retention(Enum):
    """When `gc` and `forget` delete a kind's outputs, in the manual's words."""

    INPUT = "once nothing needs it"
    RESULT = "once its dataset or model is old, or is taken down"
    CACHE = "as a result, and at every takedown"
    BY_ITEM = "once its encoder or all its photos are gone"
    PERMANENT = "never"  # For what is small, costly to make and free of recipes


@dataclass(frozen=True)
class Artifact(Generic[SummaryT]):
    """A finished output. Each subclass declares a kind, and its docstring is the kind's line in the manual."""

    path: Path

    folder: ClassVar[str]
    parents: ClassVar[Mapping[str, type["Artifact"]]] = {}  # The inputs that hold keys of other outputs
    retention: ClassVar[Retention] = Retention.RESULT
    role: ClassVar[str] = ""  # The pointer to the one in use
    absent: ClassVar[str] = "That has not been made yet. Run `dishlens run`."

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        KINDS[cls.folder] = cls

    @classmethod
    def find(cls, workspace: Workspace, key: str) -> Self | None:
        path = workspace.root / cls.folder / key
        return cls(path) if (path / MANIFEST).is_file() else None

    @classmethod
    def get(cls, workspace: Workspace, key: str) -> Self:
        if artifact := cls.find(workspace, key):
            return artifact
        raise DishlensError(f"{workspace.root / cls.folder / key} is missing. Run `dishlens run` to make it again.")

    @classmethod
    def folders(cls, workspace: Workspace) -> list[Path]:
        """Damaged ones too, but not a user's own: a workspace may be a project's folder, with a models/ in it."""
        return [path for path in workspace.root.glob(f"{cls.folder}/*/") if KEY.fullmatch(path.name)]

    @classmethod
    def history(cls, workspace: Workspace) -> list[Self]:
        """Every finished one, oldest first."""
        created = {}
        for artifact in map(cls, cls.folders(workspace)):
            with suppress(FileNotFoundError):  # It has just been discarded.
                created[artifact] = artifact.created
        return sorted(created, key=created.__getitem__)

    @classmethod
    def current(cls, workspace: Workspace, role: str = "") -> Self | None:
        """The one that now fills a role, by default the kind's own."""
        path = _pointer(workspace, role or cls.role)
        if not path.exists():
            return None
        pointer = read_json(path)
        return cast(Self | None, KINDS[pointer["kind"]].find(workspace, pointer["key"]))

    @classmethod
    def require(cls, workspace: Workspace) -> Self:
        if artifact := cls.current(workspace):
            return artifact
        raise DishlensError(cls.absent)

    def make_current(self, workspace: Workspace, role: str = "") -> None:
        if self.current(workspace, role) != self:
            write_json(_pointer(workspace, role or self.role), {"kind": self.folder, "key": self.key})

    @property
    def key(self) -> str:
        return self.path.name

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return read_json(self.path / MANIFEST)

    @property
    def created(self) -> str:
        return str(self.manifest["created"])

    @property
    def inputs(self) -> dict[str, Any]:
        return dict(self.manifest["inputs"])

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.manifest["settings"])

    @property
    def summary(self) -> SummaryT:
        """What the stage said of its output, such as row counts."""
        return cast(SummaryT, dict(self.manifest["summary"]))

    def lineage(self) -> Iterator[tuple[type["Artifact"], str]]:
        """The kind and key of each output that this one was made from."""
        named = self.settings | self.inputs
        for name, kind in self.parents.items():
            keys = named.get(name) or []
            yield from ((kind, key) for key in ([keys] if isinstance(keys, str) else keys))

    def describe(self) -> str:
        """What it is, in words and counts, for a task's log."""
        return f"Made {self.path}"

    def outputs(self, workspace: Workspace) -> dict[str, Path]:
        """The paths that a command prints after making this."""
        return {"path": self.path}


@dataclass(frozen=True)
class Spec(Generic[ArtifactT]):
    """All that decides an output, as JSON values. Raise `revision` when a stage's code changes its result."""

    kind: type[ArtifactT]
    revision: int
    inputs: Mapping[str, Any]
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    subfolder: str = ""  # For the * in a kind's folder

    def as_json(self) -> dict[str, Any]:
        values = {"revision": self.revision, "inputs": self.inputs, "settings": self.settings, "seed": self.seed}
        return {"kind": self.kind.folder.replace("*", self.subfolder), **values}

    @property
    def key(self) -> str:
        return digest_of(self.as_json())


def ensure(
    workspace: Workspace, spec: Spec[ArtifactT], write: Writer, into: type[ArtifactT] | None = None
) -> ArtifactT:
    """The output for `spec`, made by `write` unless it exists.

    `write` fills an empty folder and returns a summary for the manifest. The folder takes its place by one rename,
    so a failure or a kill leaves nothing half-made in sight.
    `into` is another kind than the spec's, for an output that must pass a check before others see it.
    """
    kind = into or spec.kind
    path = workspace.root / kind.folder.replace("*", spec.subfolder) / spec.key
    if (path / MANIFEST).is_file():
        return kind(path)
    name = f"{spec.as_json()['kind']}-{spec.key}"
    with workspace.lock(name):
        if (path / MANIFEST).is_file():
            return kind(path)
        aside = workspace.root / "tmp" / name
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(parents=True)
        try:
            _write_manifest(aside, spec, write(aside))
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(path, ignore_errors=True)  # Without a manifest it is no output.
            aside.rename(path)
            flush(path.parent)
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    return kind(path)


def _write_manifest(folder: Path, spec: Spec, summary: Mapping[str, Any]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    for path in files:
        flush(path)
    versions = {name: version(name) for name in ("dishlens", *LIBRARIES)}
    manifest = {
        "key": spec.key,
        **spec.as_json(),
        "created": now(),
        "libraries": {"python": platform.python_version(), **versions},
        "files": {path.relative_to(folder).as_posix(): file_digest(path) for path in files},
        "summary": summary,
    }
    write_json(folder / MANIFEST, manifest)


def discard(workspace: Workspace, path: Path) -> None:
    """Delete an output's folder, if it is there. It leaves by one rename, so a kill leaves no half of it in sight."""
    if path.exists():
        aside = workspace.root / "tmp" / f"discarded-{uuid.uuid4().hex}"
        aside.parent.mkdir(exist_ok=True)
        shutil.rmtree(path.rename(aside))


def withdraw(workspace: Workspace, artifact: Artifact) -> None:
    """Delete an output, and first the pointers to it."""
    for role in roles(workspace):
        if in_role(workspace, role) == artifact:
            _pointer(workspace, role).unlink()
    discard(workspace, artifact.path)


def roles(workspace: Workspace) -> list[str]:
    return sorted(path.stem for path in (workspace.root / "current").glob("*.json"))


def in_role(workspace: Workspace, role: str) -> Artifact | None:
    """The output that now fills a role, of whatever kind."""
    return Artifact.current(workspace, role)


def current_keys(workspace: Workspace, *wanted: str) -> tuple[str | None, ...]:
    """The keys that now fill these roles. It reads only the pointers, so it is a cheap way to notice a change."""
    return tuple(artifact.key if (artifact := in_role(workspace, role)) else None for role in wanted)


def _pointer(workspace: Workspace, role: str) -> Path:
    return workspace.root / "current" / f"{role}.json"
