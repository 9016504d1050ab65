"""All that an operator has to act on. `status --check`, the home page and `/metrics` read it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from pipelines.dataset.gate import stage as gate
from pipelines.errors import DishlensError
from pipelines.store import notices, raw
from pipelines.store.chains import all_chains
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import SERVING, UNFINISHED
from pipelines.vocabulary.word_files import read_decisions, read_word_lists

Kind = Literal["settings", "uncollected", "stale", "stopped", "failed", "damaged"]

MAIL_ADDRESS = re.compile(r"([^<>@]*<)?[^\s<>@,;]+@[^\s<>@,;]+>?")


@dataclass(frozen=True)
class Problem:
    kind: Kind
    message: str


def find_problems(workspace: Workspace) -> list[Problem]:
    return [
        *(Problem("settings", message) for message in _mistakes(workspace)),
        *_of_sources(workspace),
        *_stopped(workspace),
        *(Problem("failed", _describe_failure(notice)) for notice in current_failures(workspace)),
        *(Problem("damaged", message) for message in _damage(workspace)),
    ]


def current_failures(workspace: Workspace) -> list[notices.Notice]:
    """Without those of sources that are no longer listed, and of a mistake in the settings, as they have loaded."""
    listed = set(map(notices.collect_task, workspace.settings.sources))
    failures = (each for each in notices.failures(workspace) if each["task"] != notices.SETTINGS)
    return [each for each in failures if each["task"] in listed or "collect_" not in each["task"]]


def _describe_failure(notice: notices.Notice) -> str:
    return "{dag}, {0}, at {when:.16}: {cause}".format(notices.name_work(notice), **notice)


def collected_at(workspace: Workspace, source: str) -> datetime | None:
    """When a listed source was last collected without a failure. An earlier release left only its file's time."""
    if when := notices.last_collection(workspace, source):
        return datetime.fromisoformat(when)
    with suppress(DishlensError, sqlite3.Error), closing(raw.RawSource(file := raw.file_of(workspace, source))) as held:
        return datetime.fromtimestamp(file.stat().st_mtime, UTC) if held.count() else None
    return None


def _mistakes(workspace: Workspace) -> Iterator[str]:
    """Those that loading the settings does not find, as only some work runs into them."""
    settings = workspace.settings
    for name, source in settings.sources.items():
        try:
            if source.path is None:
                from pipelines.ingest.crawling.targets import find_targets

                find_targets(workspace, [name])
            elif not source.location(workspace.root).exists():
                raise DishlensError(f"There is no file or folder {source.location(workspace.root)}.")
        except DishlensError as error:
            yield f"[sources.{name}]: {error}"
    for address in settings.airflow.notify:
        if not MAIL_ADDRESS.fullmatch(address.strip()):
            yield f"airflow.notify: {address!r} is not one e-mail address."
    try:
        read_word_lists(workspace), read_decisions(workspace)
    except DishlensError as error:
        yield str(error)


def _of_sources(workspace: Workspace) -> Iterator[Problem]:
    for name in workspace.settings.sources:
        if (when := collected_at(workspace, name)) is None:
            yield Problem("uncollected", f"The source {name} has never been collected.")
        elif (limit := _stale_after(workspace, when)) and limit < datetime.now(UTC):
            yield Problem("stale", f"The source {name} was last collected on {when:%Y-%m-%d at %H:%M} UTC.")


def _stale_after(workspace: Workspace, collected: datetime) -> datetime | None:
    """By default, once the second refresh since then should have ended."""
    settings = workspace.settings.airflow
    if settings.stale_days:
        return collected + timedelta(days=settings.stale_days)
    first = settings.refresh_after(collected)
    second = first and settings.refresh_after(first)
    return second and second + timedelta(hours=settings.timeout_hours)


def _stopped(workspace: Workspace) -> Iterator[Problem]:
    if verdict := gate.stopped(workspace):
        for check in gate.failed_checks(verdict):
            yield Problem("stopped", f"{verdict['key']} by {check.name}: {check.finding}")


def _damage(workspace: Workspace) -> Iterator[str]:
    yield from raw.find_damage(workspace)
    for chain in all_chains(workspace):
        try:
            chain.require_intact()
        except DishlensError as error:
            yield str(error)
    if any((workspace.root / name).exists() for name in (UNFINISHED, SERVING)):
        yield "A takedown is under way, or was cut off. If so, run `dishlens forget` again."
