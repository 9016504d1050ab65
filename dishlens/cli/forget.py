"""The command for takedowns."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dishlens.cli.common import Commands, name_model, plain, print_result
from pipelines import flow
from pipelines.errors import DishlensError, UsageError
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.wording import describe_counts

if TYPE_CHECKING:
    from pipelines.upkeep.forget import TakedownResult

SHOWN = 10

commands = Commands()

log = logging.getLogger(__name__)


@commands.command()
def forget(
    workspace: Workspace,
    recipe: Annotated[str | None, typer.Argument(help="Its id in the dataset or at its source, or its URL.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="A whole source, in place of a recipe.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would go, and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first. Only a terminal is asked.")] = False,
) -> None:
    """Remove a recipe or a source for good, for a takedown. It cannot be undone."""
    from pipelines.reporting.stage import update_report
    from pipelines.upkeep import forget as takedown

    if (recipe is None) == (source is None):
        raise UsageError("Name either a recipe's id or URL, or a source with --source NAME.")
    wanted, is_source = recipe or source or "", recipe is None
    if dry_run or (sys.stdin.isatty() and not yes):
        plan = _as_json(workspace, takedown.preview(workspace, wanted, is_source=is_source))
        text = "\n".join(_describe_plan(plan))
        if dry_run:
            return print_result({**plan, "dry_run": True}, text)
        if plan["recipes"] and not typer.confirm(f"{plain(text)}\nRemove all this for good?", err=True):
            raise DishlensError("Nothing was removed.")
    result = _as_json(workspace, takedown.forget(workspace, wanted, flow.build, is_source=is_source))
    if source in workspace.settings.sources:
        log.warning("dishlens.toml still lists the source %s. Remove it there, or each refresh will fail.", source)
    del result["titles"]  # A log of the takedown should not keep them.
    print_result(result, "\n".join(_describe_result(result)))
    return update_report(workspace)


def _as_json(workspace: Workspace, outcome: "TakedownResult") -> dict[str, Any]:
    subject, dataset = outcome.subject, DatasetVersion.current(workspace)
    return {
        "recipes": len(subject.ids),
        "ids": subject.ids,
        "titles": subject.titles,
        "photos": len(subject.photos),
        "shared_photos": subject.shared_photos,
        "shared_with": subject.sharing,
        "copies": outcome.copies,
        "deleted": Counter(each.folder for each in outcome.deleted),
        "paths": [*(workspace.root / photo for photo in subject.photos), *(each.path for each in outcome.deleted)],
        "tainted": outcome.tainted,
        "dataset": dataset and dataset.path,
        "learners": [{**name_model(each), "kind": each.folder} for each in outcome.tainted],
    }


def _describe_plan(plan: dict[str, Any]) -> Iterator[str]:
    if not plan["recipes"]:
        yield "It has been taken down already."
        return
    yield f"Recipes that would go: {plan['recipes']:,} ({_some(plan['ids'])})."
    yield f"Their titles: {_some(plan['titles']) or 'none'}."
    yield f"Photos that would go: {plan['photos']:,}. With them: {describe_counts(plan['deleted'])}."
    photos, outputs = plan["paths"][: plan["photos"]], plan["paths"][plan["photos"] :]
    yield from (f"  {path}" for path in [*photos[:SHOWN], *outputs])
    yield from _describe_what_stays(plan)
    yield "The dataset would be built again without them. A model in use that has to go would be trained again."


def _describe_result(result: dict[str, Any]) -> Iterator[str]:
    if result["recipes"] or result["deleted"]:
        yield "Recipes removed for good: {recipes:,}. Photos: {photos:,}.".format(**result)
        yield f"Deleted with them: {describe_counts(result['deleted'])}."
    else:
        yield "It has been taken down already."
    yield f"Current dataset: {result['dataset'] or 'none'}"
    yield from _describe_what_stays(result)
    if learners := result["learners"]:
        tune = "`dishlens finetune`, " if any(each["kind"] == "backbones" for each in learners) else ""
        yield f"Run {tune}`dishlens run` to replace them, and then `dishlens gc --delete` to delete them."
    elif result["deleted"].keys() & {"models", "reports"}:
        yield "No stored model has learned from it. Run `dishlens run` to make again what was deleted."
    else:
        yield "No stored model has learned from it."
    yield "Backups, exports and Airflow's logs are not changed."


def _describe_what_stays(result: dict[str, Any]) -> Iterator[str]:
    if result["shared_photos"]:
        yield f"Photos that stay, as other recipes use them: {result['shared_photos']:,}."
        yield from (f"  {photo}: {_some(ids)}" for photo, ids in list(result["shared_with"].items())[:SHOWN])
    if result["copies"]:
        yield f"Other recipes with a like text or photo stay: {_some(result['copies'])}."
    if result["learners"]:
        yield "These learned, or may have, from recipes that are taken down, and stay stored:"
        yield from ("  {name} ({kind}/{version})".format(**each) for each in result["learners"])


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:SHOWN]) + (f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else "")
