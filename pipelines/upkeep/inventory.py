"""The stored outputs, and which of them each one needs."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipelines.store import artifacts
from pipelines.store.artifacts import KINDS, Artifact, Retention
from pipelines.store.kinds import BackboneVersion, CandidateVersion, DatasetVersion, TrainedModel
from pipelines.store.takedowns import Takedowns, read_takedowns
from pipelines.store.workspace import Workspace

OWN_NAME = re.compile(r"([\w-]+-)?([0-9a-f]{16}){1,2}(\.pt|\.json|\.html)?")  # It ends in a key or a UUID.
RESULTS = (Retention.RESULT, Retention.CACHE)


def stored(workspace: Workspace, *retentions: Retention) -> list[Artifact]:
    """The outputs of such kinds, each after its parents."""
    return [each for kind in KINDS.values() if kind.retention in retentions for each in kind.history(workspace)]


def dataset_versions(workspace: Workspace) -> list[DatasetVersion]:
    return [*CandidateVersion.history(workspace), *DatasetVersion.history(workspace)]


def with_ancestors(wanted: Iterable[Artifact], among: list[Artifact]) -> list[Artifact]:
    """These outputs, and all that they were made from. `among` has each after its parents."""
    found, keys = set(wanted), set[str]()
    for artifact in reversed(among):
        if artifact in found or artifact.key in keys:
            found.add(artifact)
            keys.update(key for _, key in artifact.lineage())
    return [artifact for artifact in among if artifact in found]


def descendants(keys: Iterable[str], among: list[Artifact]) -> list[Artifact]:
    """The outputs that rest on any of the keys, in an order in which deleting them leaves none without its parents."""
    known, found = set(keys), []
    for artifact in among:
        if any(key in known for _, key in artifact.lineage()):
            known.add(artifact.key)
            found.append(artifact)
    return found[::-1]


def own_files(workspace: Workspace, *folders: str) -> list[Path]:
    """What dishlens has put in these folders. A workspace may be a project's folder, with a tmp/ of its own."""
    return [path for each in folders for path in workspace.root.glob(f"{each}/*") if OWN_NAME.fullmatch(path.name)]


def tainted(workspace: Workspace, takedowns: Takedowns | None = None) -> list[BackboneVersion | TrainedModel]:
    """The backbones and models that have learned, or may have, from something that was taken down since."""
    takedowns = takedowns or read_takedowns(workspace)
    backbones = [each for each in BackboneVersion.history(workspace) if takedowns.has("learner", each.key)]
    return [*backbones, *filter(takedowns.taint, TrainedModel.history(workspace))]


def half_written(workspace: Workspace) -> Iterator[Path]:
    """What a killed job may leave: work in tmp/, and files that were to replace others."""
    yield from own_files(workspace, "tmp", "tmp/features")
    for folder in ("raw", "photos", "ledgers", "chains", "cache", "checkpoints", "verdicts"):
        yield from (workspace.root / folder).rglob(f".{'[0-9a-f]' * 32}.partial*")


def delete(workspace: Workspace, path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        artifacts.discard(workspace, path)
    else:
        path.unlink(missing_ok=True)
