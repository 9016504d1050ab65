"""Find dataset versions by what users call them."""

from pipelines.dataset.gate.stage import failed_checks, read_verdict
from pipelines.errors import DishlensError, UsageError
from pipelines.store.kinds import CandidateVersion, DatasetVersion
from pipelines.store.workspace import Workspace


def published_versions(workspace: Workspace) -> list[DatasetVersion]:
    """In the order in which they were last published. Undoing a change publishes an earlier version again."""
    current = DatasetVersion.current(workspace)

    def order(version: DatasetVersion) -> tuple[bool, str]:
        verdict = read_verdict(workspace, version.key)
        return version == current, verdict["when"] if verdict and not failed_checks(verdict) else version.created

    return sorted(DatasetVersion.history(workspace), key=order)


def named_version(workspace: Workspace, name: str | None) -> DatasetVersion:
    """The version, published or stopped, whose key starts with `name`; else the current one."""
    if not name:
        return DatasetVersion.require(workspace)
    stored = [*published_versions(workspace), *CandidateVersion.history(workspace)]
    start = name.strip().rstrip("/").rpartition("/")[2].lower()  # `build` prints the version's folder.
    found = [version for version in stored if version.key.startswith(start)]
    if len(found) != 1:
        problem = "Several dataset versions start with" if found else "There is no dataset version"
        raise UsageError(f"{problem} {name!r}. The stored ones are: {', '.join(v.key for v in stored) or 'none'}.")
    return found[0]


def versions_to_compare(
    workspace: Workspace, old: str | None = None, new: str | None = None
) -> tuple[DatasetVersion, DatasetVersion]:
    """By default the current version, and the one before it."""
    later = named_version(workspace, new)
    if old:
        return named_version(workspace, old), later
    if not (others := [version for version in published_versions(workspace) if version != later]):
        raise DishlensError("Only one version of the dataset is stored, so there is nothing to compare it with.")
    return others[-1], later
