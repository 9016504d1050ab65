"""What has changed since the vocabulary or the dataset was built. It is cheap enough for open pages to keep asking."""

from functools import lru_cache

from pipelines.dataset import exclusions
from pipelines.store import raw
from pipelines.store.kinds import DatasetVersion, VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.stage import vocabulary_spec

LABELS = {"raw": "recipes", "decisions": "decisions"}


def changes_since(workspace: Workspace, built: VocabularyVersion | DatasetVersion) -> list[str]:
    """Some of "recipes", "decisions", "word lists" and "exclusions"."""
    if isinstance(built, DatasetVersion):
        vocabulary = VocabularyVersion.find(workspace, built.inputs["vocabulary"])
        changes = changes_since(workspace, vocabulary) if vocabulary else []
        return changes + ["exclusions"] * exclusions.awaits_build(workspace, built)
    wanted = {**vocabulary_spec(workspace, raw.RawSnapshot([])).inputs, "raw": _raw_versions(workspace)}
    changed = (name for name, value in wanted.items() if built.inputs.get(name) != value)
    return list(dict.fromkeys(LABELS.get(name, "word lists") for name in changed))


def _raw_versions(workspace: Workspace) -> dict[str, str]:
    """Hashing reads every recipe, so it is done again only once a file was written. Readers leave an empty log."""
    folder, stamps = workspace.root / "raw", []
    for path in sorted([*folder.glob("*.sqlite"), *folder.glob("*.sqlite-wal")]):
        try:
            if (stat := path.stat()).st_size:
                stamps.append((path.name, stat.st_size, stat.st_mtime_ns))
        except FileNotFoundError:  # The last reader has just removed the log.
            continue
    return _hashed(workspace, tuple(stamps))


@lru_cache(maxsize=1)
def _hashed(workspace: Workspace, stamps: object) -> dict[str, str]:
    with raw.snapshot(workspace) as snapshot:
        return snapshot.versions()
