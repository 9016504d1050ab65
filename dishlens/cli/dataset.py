"""Commands that look into the dataset, and leave recipes out of it."""

import logging
from dataclasses import asdict
from datetime import datetime
from itertools import groupby
from typing import Annotated, Any

import typer

from dishlens.cli.common import Commands, Where, WhoOption, print_result, wants_json
from pipelines.dataset import exclusions
from pipelines.dataset.diff import KINDS, Diff, compare
from pipelines.dataset.query import select
from pipelines.dataset.versions import versions_to_compare
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace

commands = Commands()

IdsArgument = Annotated[list[str], typer.Argument(metavar="ID...", help="Recipes' ids, as `rows` prints them.")]
BRIEF_COLUMNS = "id,split,title"
CHANGES_SHOWN = 20

log = logging.getLogger(__name__)


@commands.command()
def rows(
    workspace: Workspace,
    where: Where = None,
    columns: Annotated[str, typer.Option(metavar="A,B", help="Else id, split and title; with --json, all.")] = "",
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop after so many.")] = None,
) -> None:
    """Print the dataset's recipes, a line each."""
    names = columns or ("" if wants_json() else BRIEF_COLUMNS)
    count = 0
    for batch in select(DatasetVersion.require(workspace), where, names.split(","), limit):
        for stored in batch.to_pylist():
            row = {name: _as_json(value) for name, value in stored.items()}
            print_result(row, "\t".join(map(_as_cell, row.values())))
        count += len(batch)
    if not count and limit != 0:
        log.info("No recipe fits that.")


def _as_json(value: Any) -> Any:
    return value.hex() if isinstance(value, bytes) else value.isoformat() if isinstance(value, datetime) else value


def _as_cell(value: Any) -> str:
    text = "; ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return " ".join(text.split())


@commands.command()
def exclude(
    workspace: Workspace,
    ids: IdsArgument,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the journal.")],
    who: WhoOption = None,
) -> None:
    """Leave recipes out from the next build on. Nothing is deleted."""
    _print_changed("Excluded", exclusions.exclude(workspace, ids, reason, who), "They were excluded already.")


@commands.command()
def include(
    workspace: Workspace,
    ids: IdsArgument,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the journal.")] = "",
    who: WhoOption = None,
) -> None:
    """Let excluded recipes back in, with the splits that they had."""
    _print_changed("Included", exclusions.include(workspace, ids, reason, who), "They were not excluded.")


def _print_changed(done: str, ids: list[str], otherwise: str) -> None:
    text = f"{done} {len(ids):,}. Run `dishlens build` to apply that." if ids else f"Nothing changed. {otherwise}"
    print_result({"changed": len(ids), "ids": ids}, text)


@commands.command("exclusions")
def exclusions_(
    workspace: Workspace,
    history: Annotated[bool, typer.Option("--history", help="Also those that were taken back.")] = False,
) -> None:
    """List the excluded recipes, with who left them out, when and why."""
    for entry in exclusions.journal(workspace) if history else exclusions.in_force(workspace).values():
        cells = entry.id, entry.action, entry.when[:19], entry.who, entry.reason
        print_result(asdict(entry), "\t".join(map(_as_cell, cells)))


@commands.command()
def diff(
    workspace: Workspace,
    old: Annotated[str | None, typer.Argument(help="A version's key, or its start. Else the one before.")] = None,
    new: Annotated[str | None, typer.Argument(help="Else the current version.")] = None,
) -> None:
    """Show which recipes came, went and changed between two dataset versions, and why."""
    found = compare(*versions_to_compare(workspace, old, new))
    added, removed, changed = map(found.of_kind, KINDS)
    result = {
        "old": found.old.key,
        "new": found.new.key,
        "added": [row.id for row in added],
        "removed": [row.id for row in removed],
        "changed": [{"id": row.id, "columns": row.columns} for row in changed],
        "why": {row.id: row.why for row in found.rows},
        "new_columns": found.new_columns,
    }
    print_result(result, _describe(found))


def _describe(found: Diff) -> str:
    lines = [f"From {found.old.key} to {found.new.key}. {found}"]
    if found.new_columns:
        lines.append(f"Only one version has these columns: {', '.join(found.new_columns)}.")
    for kind, group in groupby(found.rows, lambda row: row.kind):
        changes = list(group)
        lines.append(f"{kind.title()}:")
        for row in changes[:CHANGES_SHOWN]:
            columns = f" ({', '.join(row.columns)})" if row.columns else ""
            lines.append(f"  {row.id}  {_as_cell(row.title)}: {_as_cell(row.why)}{columns}")
        if changes[CHANGES_SHOWN:]:
            lines.append(f"  and {len(changes) - CHANGES_SHOWN:,} more, which --json lists")
    return "\n".join(lines)
