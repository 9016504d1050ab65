"""What has failed and not succeeded since, who has been told of it, and when each listed source was last collected."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError
from pipelines.store.files import digest_of, now, read_json, write_json
from pipelines.store.workspace import Workspace

COMMAND = "command"  # In a DAG's place, for work that was started by hand
SETTINGS = "settings"  # In a task's place, for a mistake in dishlens.toml
FIGURES = re.compile(r"\b(?:[0-9a-f]{16}|\d[\d.,]*)\b")

Notice = dict[str, Any]


@dataclass(frozen=True)
class TaskRun:
    """`index` tells a mapped task's instances apart. `item` is the model, where a task runs for each."""

    dag: str
    run: str
    task: str
    index: int | None
    item: str = ""


def collect_task(source: str) -> str:
    """Airflow allows few characters. A name that had to change gets its hash too, so that no two ids are alike."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", source)[:60]
    return f"collect_{plain}" if plain == source else f"collect_{plain}.{digest_of(source)[:8]}"


def record_failure(workspace: Workspace, failed: TaskRun, cause: str) -> None:
    """Whoever has been told of the same fault is not told again while it lasts."""
    try:
        _ = workspace.settings
    except DishlensError as error:  # It fails every task, and must not displace their own notices.
        failed, cause = replace(failed, task=SETTINGS, item=""), str(error)
    notice, earlier = {**asdict(failed), "cause": cause, "when": now()}, dict(_stored(workspace))
    told = {channel for each in earlier.values() if _is_same_fault(each, notice) for channel in each.get("told", ())}
    path = workspace.root / "notices" / f"{'.'.join(filter(None, _work(notice)))}.json"
    write_json(path, {**notice, "told": sorted(told)})
    for other, each in earlier.items():
        if other != path and _work(each) == _work(notice):
            other.unlink(missing_ok=True)


def clear_failure(workspace: Workspace, succeeded: TaskRun) -> None:
    """One shard's success says nothing of another's. A later stage's success clears their notice."""
    if succeeded.index in (None, -1):
        clear_work(workspace, succeeded.task)
    else:
        _clear(workspace, lambda notice: bool(succeeded.item) and _work(notice) == (succeeded.task, succeeded.item))


def clear_work(workspace: Workspace, *tasks: str, item: str = "") -> None:
    """These tasks' work has been done, which shows the settings to be sound too."""
    _clear(workspace, lambda notice: notice["task"] in (SETTINGS, *tasks) and _work(notice)[1] in ("", item))


def keep_items(workspace: Workspace, items: Collection[str]) -> None:
    """Drop the notices of any other model, as no run will try it again."""
    _clear(workspace, lambda notice: _work(notice)[1] not in ("", *items))


def keep_failures(workspace: Workspace, dag: str, tasks: Collection[str]) -> None:
    """Drop a DAG's notices for any other task, such as that of a source which is no longer listed."""
    _clear(workspace, lambda notice: notice["dag"] in (dag, COMMAND) and notice["task"] not in tasks)


def failures(workspace: Workspace) -> list[Notice]:
    return [notice for _, notice in _stored(workspace)]


def tell(workspace: Workspace, channel: str, send: Callable[[list[Notice]], object]) -> None:
    """Send the DAGs' failures that are news to a channel, in one message. If `send` fails, they are still news."""
    with workspace.lock("notices", holds_data=False):
        mark = digest_of(channel)  # A webhook's address is a secret.
        stored = {path: each for path, each in _stored(workspace) if each["dag"] != COMMAND}
        if news := {path: each for path, each in stored.items() if mark not in each.get("told", [mark])}:
            send(list(news.values()))
        for path, notice in _stored(workspace):
            if path in news and _is_same_fault(notice, news[path]):
                write_json(path, {**notice, "told": [*notice["told"], mark]})


def record_collection(workspace: Workspace, source: str, failure: str | None = None) -> None:
    """How a crawl or an import ended. Only the sources that dishlens.toml lists are watched."""
    if source not in workspace.settings.sources:
        return
    if failure:
        record_failure(workspace, TaskRun(COMMAND, "", collect_task(source), None), failure)
    else:
        write_json(_collection(workspace, source), {"when": now()})
        clear_work(workspace, collect_task(source))


def last_collection(workspace: Workspace, source: str) -> str | None:
    with suppress(FileNotFoundError, DishlensError):
        return str(read_json(_collection(workspace, source))["when"])
    return None


def name_work(notice: Notice) -> str:
    """Such as "train nic"."""
    return " ".join(filter(None, _work(notice)))


def _collection(workspace: Workspace, source: str) -> Path:
    return workspace.root / "notices" / "collected" / f"{digest_of(source)}.json"


def _work(notice: Notice) -> tuple[str, str]:
    return notice["task"], notice.get("item", "")


def _is_same_fault(one: Notice, other: Notice) -> bool:
    """The same words from any task; or from the same work, the same first line but for its figures and keys."""
    gists = {FIGURES.sub("", notice["cause"].partition("\n")[0]) for notice in (one, other)}
    return one["cause"] == other["cause"] or (_work(one) == _work(other) and len(gists) == 1)


def _clear(workspace: Workspace, is_cleared: Callable[[Notice], bool]) -> None:
    for path, notice in _stored(workspace):
        if is_cleared(notice):
            path.unlink(missing_ok=True)


def _stored(workspace: Workspace) -> Iterator[tuple[Path, Notice]]:
    for path in sorted((workspace.root / "notices").glob("*.json")):
        with suppress(FileNotFoundError, DishlensError):  # Just cleared; or damaged, and written again if it recurs
            yield path, read_json(path)
