"""Find and delete the outputs that nothing needs any more. Raw data, photos, decisions and ledgers are never listed."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipelines.dataset.gate.stage import RETRAINING_ROLE, stopped
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.features.encoding import encoder_key
from pipelines.features.store import feature_stores, items_in
from pipelines.features.texts import TOWER
from pipelines.models import catalog
from pipelines.models.promotions import open_promotions
from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact, Retention
from pipelines.store.files import read_json
from pipelines.store.kinds import DatasetVersion, EncoderWeights, FeatureShard, TrainedModel
from pipelines.store.workspace import Workspace
from pipelines.upkeep import inventory
from pipelines.upkeep.inventory import RESULTS
from training.registry import MODELS, TASKS

ABANDONED_AFTER = 7 * 24 * 3600  # Until then, a rerun may still go on from a checkpoint or a plan.
AIRFLOW_LOGS = ("airflow/logs/dag_id=*/run_id=*", "airflow/logs/dag_processor/????-??-??")
LOGS_KEPT = 30 * 24 * 3600


@dataclass(frozen=True)
class Garbage:
    path: Path
    kind: str
    bytes: int


def collect_garbage(workspace: Workspace, keep: int = 1, *, delete: bool = False) -> list[Garbage]:
    """What can go, beside the `keep` latest dataset versions. Deleting waits for the running jobs."""
    with workspace.exclusive() if delete else workspace.in_use():
        found = [Garbage(path, _folder(workspace, path), _size(path)) for path in _unneeded(workspace, keep)]
        for garbage in found if delete else ():
            inventory.delete(workspace, garbage.path)
        for lock in workspace.root.glob(f"locks/**/*-{'[0-9a-f]' * 16}.lock") if delete else ():
            lock.unlink()  # An output's. No job holds one now.
    return found


def _unneeded(workspace: Workspace, keep: int) -> Iterator[Path]:
    yield from inventory.half_written(workspace)
    yield from _older(inventory.own_files(workspace, "checkpoints", "plans"), ABANDONED_AFTER)
    for logs in AIRFLOW_LOGS:
        yield from _older(workspace.root.glob(logs), LOGS_KEPT)
    if dataset := DatasetVersion.current(workspace):  # Without one, nothing tells old from new.
        everything = inventory.stored(workspace, Retention.INPUT, *RESULTS)
        needed = set(inventory.with_ancestors(_wanted(workspace, dataset, everything, keep), everything))
        yield from _unneeded_features(workspace, dataset, needed)
        yield from (artifact.path for artifact in reversed(everything) if artifact not in needed)
        kept = {artifact.key for artifact in needed}
        yield from _unneeded_verdicts(workspace, kept)


def _older(paths: Iterable[Path], seconds: float) -> Iterator[Path]:
    for path in paths:
        with suppress(FileNotFoundError):
            if not path.is_symlink() and time.time() - path.stat().st_mtime > seconds:
                yield path


def _unneeded_verdicts(workspace: Workspace, kept: set[str]) -> Iterator[Path]:
    """An acceptance is a record for good, and a stop holds until a later verdict."""
    stop = (stopped(workspace) or {}).get("key")
    for path in inventory.own_files(workspace, "verdicts"):
        if path.stem not in kept and (path.suffix == ".html" or not (read_json(path)["accepted"] or path.stem == stop)):
            yield path


def _wanted(workspace: Workspace, dataset: DatasetVersion, everything: list[Artifact], keep: int) -> Iterator[Artifact]:
    named = set(artifacts.current_keys(workspace, *artifacts.roles(workspace)))
    with open_promotions(workspace) as promotions:
        fallbacks = list(filter(None, map(promotions.fallback, TASKS)))
    yield from fallbacks
    in_work = filter(None, artifacts.current_keys(workspace, "vocabulary", "dataset", RETRAINING_ROLE))
    results = [each for each in everything if each.retention in RESULTS or isinstance(each, TrainedModel)]
    yield from inventory.descendants(in_work, results)
    yield from DatasetVersion.history(workspace)[-keep:]
    verdict = stopped(workspace)
    named |= {
        verdict["key"] if verdict else None,
        workspace.settings.features.finetuned,
        *_configured_encoders(workspace),
    }
    # A takedown can lead back to an older dataset, so what learned from it may be newer than the current one.
    tainted: set[Artifact] = {*inventory.tainted(workspace)}
    tainted.update(inventory.descendants([each.key for each in tainted], everything))
    for artifact in everything:
        is_awaited = artifact.created > dataset.created and artifact not in tainted  # By a DAG's next task
        if artifact.key in named or _is_text_encoder(artifact) or is_awaited:
            yield artifact


def _configured_encoders(workspace: Workspace) -> Iterator[str]:
    for name in MODELS:
        with suppress(DishlensError):  # Settings that name missing weights describe no stored encoder.
            yield from map(encoder_key, catalog.encoders_of(workspace, catalog.options_of(workspace, name)))


def _is_text_encoder(artifact: Artifact) -> bool:
    """No model names one among its inputs, so any may be needed."""
    return isinstance(artifact, EncoderWeights) and artifact.settings.get("kind") == TOWER


def _unneeded_features(workspace: Workspace, dataset: DatasetVersion, needed: set[Artifact]) -> Iterator[Path]:
    encoders = {artifact.key: artifact for artifact in needed if isinstance(artifact, EncoderWeights)}
    photos = {
        Path(photo).stem for each in needed if isinstance(each, DatasetVersion) for photo in RecipeTable(each).photo
    }
    shards = FeatureShard.history(workspace)
    for store in feature_stores(workspace):
        if (encoder := encoders.get(store.encoder_key.partition("-")[0])) is None:
            yield store.folder
        elif not _is_text_encoder(encoder):
            old = (each.path for each in shards if each.path.parent == store.folder and each.created <= dataset.created)
            yield from (shard for shard in old if photos.isdisjoint(items_in(shard)))


def _folder(workspace: Workspace, path: Path) -> str:
    return "unfinished files" if ".partial" in path.name else path.relative_to(workspace.root).parts[0]


def _size(path: Path) -> int:
    size = 0
    for file in [path, *path.rglob("*")]:
        with suppress(FileNotFoundError):  # A running job's work in tmp/ comes and goes.
            size += file.stat().st_size if file.is_file() else 0
    return size
