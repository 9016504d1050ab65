"""The command that finds the dataset's bad rows."""

import logging
from typing import Annotated

import typer

from dishlens.cli.common import Commands, WhoOption, print_result
from pipelines.errors import UsageError
from pipelines.features.audit.schema import FLAGS, AuditTable
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.wording import describe_counts

commands = Commands()

log = logging.getLogger(__name__)


@commands.command()
def audit(
    workspace: Workspace,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="FLAG", help=f"Exclude the recipes with this flag: {', '.join(FLAGS)}.")
    ] = None,
    who: WhoOption = None,
) -> None:
    """List the recipes whose photo is poor, wrong or a copy, worst first."""
    from pipelines.features.audit.stage import audit_dataset, exclude_flagged

    flags = [flag.strip().lower().replace("-", "_") for each in exclude or () for flag in each.split(",")]
    if unknown := [flag for flag in flags if flag not in FLAGS]:
        raise UsageError(f"There is no flag {unknown[0]!r}. --exclude takes {', '.join(FLAGS)}.")
    found = audit_dataset(workspace, DatasetVersion.require(workspace).key)
    excluded, spared = exclude_flagged(workspace, found, flags, who)  # First, as `head` may stop the printing
    for row in AuditTable(found).rows():
        cells = row["id"], ",".join(row["flags"]), row["title"], row["reason"]
        print_result(row, "\t".join(" ".join(cell.split()) for cell in cells))
    summary = found.summary
    counts = describe_counts(summary["flags"])
    log.info("%s of %s recipes are suspect. Flags: %s.", f"{summary['suspects']:,}", f"{summary['rows']:,}", counts)
    if spared:
        log.info("Kept %s that `include` had let back in. Only `dishlens exclude` undoes that.", f"{len(spared):,}")
    if excluded:
        log.info("Excluded %s. Run `dishlens build` to apply that.", f"{len(excluded):,}")
    elif flags:
        log.info("Nothing more was excluded.")
