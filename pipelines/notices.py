"""The last failure of each task, kept in the workspace so that `dishlens status` can show it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pipelines.files import read_json, write_json
from pipelines.workspace import Workspace


def record_failure(workspace: Workspace, dag: str, run: str, task: str, cause: str) -> None:
    notice = {"dag": dag, "run": run, "task": task, "cause": cause, "when": datetime.now(UTC).isoformat()}
    write_json(_folder(workspace) / f"{dag}.{task}.json", notice)


def clear_failure(workspace: Workspace, dag: str, task: str, run: str) -> None:
    """A task's success clears an earlier run's failure. Within one run, it may be another shard that succeeded."""
    path = _folder(workspace) / f"{dag}.{task}.json"
    if path.exists() and read_json(path)["run"] != run:
        path.unlink(missing_ok=True)


def failures(workspace: Workspace) -> list[dict[str, Any]]:
    return [read_json(path) for path in sorted(_folder(workspace).glob("*.json"))]


def _folder(workspace: Workspace) -> Path:
    return workspace.root / "notices"
