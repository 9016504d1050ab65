"""Commands that look after a workspace and its promoted models."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from dishlens.cli.common import Commands, Where, name_model, print_result
from pipelines.errors import DishlensError
from pipelines.store.kinds import TrainedModel
from pipelines.store.workspace import Workspace
from pipelines.wording import describe_counts

commands = Commands()

ReasonOption = Annotated[str | None, typer.Option(metavar="WHY", help="It is kept in the history of promotions.")]


@commands.command()
def promote(
    workspace: Workspace,
    model: Annotated[str | None, typer.Argument(help="A name, such as nic, or a stored version's key.")] = None,
    reason: ReasonOption = None,
) -> None:
    """Put a model into use. Without one, list the stored models and the history of promotions."""
    from pipelines.models import promote as stage

    if model is None:
        overview = stage.overview(workspace)
        print_result(overview, "\n".join(_describe_overview(overview)))
    else:
        _announce(workspace, [stage.promote(workspace, model, reason)])


@commands.command()
def rollback(
    workspace: Workspace,
    task: Annotated[str | None, typer.Argument(help="retrieval or captions. Else whichever changed last.")] = None,
    reason: ReasonOption = None,
) -> None:
    """Go back to the model that was in use before."""
    from pipelines.models import promote as stage

    _announce(workspace, stage.rollback(workspace, task, reason))


def _announce(workspace: Workspace, models: list[TrainedModel]) -> None:
    from pipelines.reporting.stage import update_report

    promoted = {model.summary["task"]: name_model(model) for model in models}
    lines = ["{name} ({version}) is now the {0} model.".format(task, **model) for task, model in promoted.items()]
    print_result({"promoted": promoted}, "\n".join(lines))
    update_report(workspace)


def _describe_overview(overview: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    yield "Stored models (* is in use):" if overview["models"] else "No model has been trained yet."
    for model in overview["models"]:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in model["validation"].items())
        yield "{0} {version}  {name:15} dataset {dataset}  {1}".format(" *"[model["promoted"]], scores, **model)
    if overview["history"]:
        yield "History:"
    for change in overview["history"]:
        reason = f": {change['reason']}" if change["reason"] else ""
        yield "  {when:.16}  {task:9} {name} ({version}), {action} by {who}".format(**change) + reason


@commands.command()
def verify(workspace: Workspace) -> None:
    """Check every stored file against its hash, and name each fault."""
    from pipelines.upkeep.verify import Verification

    check = Verification(workspace)
    check.run()
    lines = [f"{fault.path}: {fault.problem}. {fault.advice}" for fault in check.faults]
    if check.checked:
        lines.append(f"Checked: {describe_counts(check.checked)}.{'' if check.faults else ' Nothing is damaged.'}")
    else:
        lines.append(f"The workspace {workspace.root} is empty. If you meant another, name it with --workspace.")
    print_result({"checked": check.checked, "faults": list(map(vars, check.faults))}, "\n".join(lines))
    if check.faults:
        raise DishlensError(f"The workspace is damaged; faults found: {len(check.faults):,}.")


@commands.command()
def gc(
    workspace: Workspace,
    delete: Annotated[bool, typer.Option("--delete", help="Delete, once the running jobs have finished.")] = False,
    keep: Annotated[int, typer.Option(min=1, metavar="N", help="Spare this many of the latest dataset versions.")] = 1,
) -> None:
    """List the old versions that nothing needs. Only --delete deletes them."""
    from rich.filesize import decimal

    from pipelines.upkeep.garbage import collect_garbage

    found = collect_garbage(workspace, keep, delete=delete)
    size, counts = sum(each.bytes for each in found), describe_counts(Counter(each.kind for each in found))
    total = f"{'Freed' if delete else '`dishlens gc --delete` would free'} {decimal(size)}: {counts}."
    lines = [*(f"{decimal(each.bytes):>10}  {each.path}" for each in found), total if found else "Nothing can go."]
    print_result({"deleted": delete, "bytes": size, "items": list(map(vars, found))}, "\n".join(lines))


@commands.command()
def export(
    workspace: Workspace,
    target: Annotated[
        str, typer.Argument(metavar="DIR_OR_URL", help="A new or empty folder, or one such as s3://bucket/recipes.")
    ],
    version: Annotated[str | None, typer.Argument(help="A dataset version's key. Else the current one.")] = None,
    where: Where = None,
    features: Annotated[bool, typer.Option("--features", help="Add each photo's vector.")] = False,
    form: Annotated[
        str, typer.Option("--format", metavar="F", help="parquet, for Hugging Face `datasets`, or webdataset.")
    ] = "parquet",
) -> None:
    """Write a dataset with its photos and a data card, for Hugging Face `datasets` or open_clip."""
    from pipelines.upkeep.export import stage

    result = vars(stage.export(workspace, target, stage.ExportOptions(version, where, features, form)))
    vectors = f", with vectors by {result['encoder']}," if features else ""
    print_result(result, "Exported {rows:,} recipes of version {version}{0} to {path}".format(vectors, **result))


@commands.command()
def bundle(
    workspace: Workspace, folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]
) -> None:
    """Write the promoted models and their recipes as a read-only workspace, with a model card."""
    from pipelines.serving.bundle import write_bundle

    folder = folder.expanduser().resolve()
    models = write_bundle(workspace, folder)
    names = " and ".join(model.summary["name"] for model in models.values())
    result = {
        "path": folder,
        "models": {task: {"name": model.summary["name"], "version": model.key} for task, model in models.items()},
    }
    print_result(result, f"Bundled {names}. Try `dishlens serve --workspace {shlex.quote(str(folder))}`.")
