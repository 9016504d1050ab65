"""The stored outputs, and which of them each one needs."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace

# Each kind rests only on later ones, so outputs that are deleted in this order never leave one without its inputs.
RESULTS = ("reports", "evaluations", "scores", "validations", "indexes")
VERSIONS = ("candidates", "datasets")
KINDS = (*RESULTS, "models", "encoders", "backbones", *VERSIONS, "vocabularies")
FINDINGS = ("studies", "trials", "searches", "draws")  # Small, costly and free of recipes, so never deleted

KEY = re.compile(r"\b[0-9a-f]{16}\b")
OWN_NAME = re.compile(r"([\w-]+-)?([0-9a-f]{16}){1,2}(\.pt|\.json)?")  # It ends in a key or a UUID.


def stored(workspace: Workspace, *kinds: str) -> list[Artifact]:
    found = (artifact for kind in kinds for artifact in artifacts.history(workspace, kind))
    return [artifact for artifact in found if KEY.fullmatch(artifact.key)]


def kind_of(artifact: Artifact) -> str:
    return artifact.path.parent.name


def feature_folders(workspace: Workspace) -> list[Path]:
    """Each is named by its encoder's key. A study adds an ending."""
    return sorted(folder for folder in (workspace.root / "features").glob("*/") if KEY.match(folder.name))


def input_keys(artifact: Artifact) -> set[str]:
    """All that looks like a key in its inputs and settings, so a stage's new input is covered without a word here."""
    return set(KEY.findall(str([artifact.inputs, artifact.manifest["settings"]])))


def with_inputs(wanted: Iterable[Artifact], everything: Iterable[Artifact]) -> set[Artifact]:
    """These outputs, with all that they were made from."""
    by_key = {artifact.key: artifact for artifact in everything}
    found, waiting = set(), list(wanted)
    while waiting:
        if (artifact := waiting.pop()) not in found:
            found.add(artifact)
            waiting += [by_key[key] for key in input_keys(artifact) & by_key.keys()]
    return found


def made_from(keys: Iterable[str], among: list[Artifact]) -> list[Artifact]:
    """Those of `among` that rest on any of the keys. It must be in the order of `KINDS`."""
    known, found = set(keys), []
    for artifact in reversed(among):
        if input_keys(artifact) & known:
            known.add(artifact.key)
            found.append(artifact)
    return found[::-1]


def own_files(workspace: Workspace, *folders: str) -> list[Path]:
    """What dishlens has put in these folders. A workspace may be a project's folder, with a tmp/ of its own."""
    return [path for each in folders for path in workspace.root.glob(f"{each}/*") if OWN_NAME.fullmatch(path.name)]


def learners(workspace: Workspace) -> list[Artifact]:
    """The backbones and models that have learned, or may have, from something that was taken down since."""
    takedowns = read_takedowns(workspace)
    backbones = [each for each in stored(workspace, "backbones") if takedowns.has("learner", each.key)]
    return [*backbones, *filter(takedowns.taint, stored(workspace, "models"))]


def half_written(workspace: Workspace) -> Iterator[Path]:
    """What a killed job may leave: work in tmp/, and files that were to replace others."""
    yield from own_files(workspace, "tmp", "tmp/features")
    for folder in ("raw", "photos", "ledgers", "cache", "checkpoints", "verdicts"):
        yield from (workspace.root / folder).rglob(f".{'[0-9a-f]' * 32}.partial*")


def delete(workspace: Workspace, path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        artifacts.discard(workspace, path)
    else:
        path.unlink(missing_ok=True)
