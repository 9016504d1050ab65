"""The last failure of each task, kept in the workspace so that `dishlens status` can show it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pipelines.store.files import now, read_json, write_json
from pipelines.store.workspace import Workspace


@dataclass(frozen=True)
class TaskRun:
    """`index` tells a mapped task's shards or models apart."""

    dag: str
    run: str
    task: str
    index: int | None


def record_failure(workspace: Workspace, failed: TaskRun, cause: str) -> None:
    notice = {**asdict(failed), "cause": cause, "when": now()}
    write_json(_path(workspace, failed.dag, failed.task), notice)


def clear_failure(workspace: Workspace, succeeded: TaskRun) -> None:
    """A task's success clears its notice, unless another of its shards or models left that in the same run."""
    path = _path(workspace, succeeded.dag, succeeded.task)
    with suppress(FileNotFoundError):
        notice = read_json(path)
        if notice["run"] != succeeded.run or notice["index"] == succeeded.index:
            path.unlink()


def keep_failures(workspace: Workspace, dag: str, tasks: Collection[str]) -> None:
    """Drop a DAG's notices for any other task, such as that of a source which is no longer listed."""
    for notice in failures(workspace):
        if notice["dag"] == dag and notice["task"] not in tasks:
            _path(workspace, dag, notice["task"]).unlink(missing_ok=True)


def failures(workspace: Workspace) -> list[dict[str, Any]]:
    found = []
    for path in sorted((workspace.root / "notices").glob("*.json")):
        with suppress(FileNotFoundError):  # A task has just cleared it.
            found.append(read_json(path))
    return found


def _path(workspace: Workspace, dag: str, task: str) -> Path:
    return workspace.root / "notices" / f"{dag}.{task}.json"
