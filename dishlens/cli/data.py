"""Commands that import recipes and build datasets."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

import typer

from dishlens.cli.common import (
    ColumnOption,
    Commands,
    EncodingOption,
    chosen_columns,
    print_result,
)
from pipelines import flow
from pipelines.ingest.counts import IngestCounts
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.wording import describe_counts

SHOWN_APART = ("title", "origin", "ingredient_lines", "instructions")

commands = Commands()

SourceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The source's name. Else the folder's and the file's names.")
]
AllowOutsideOption = Annotated[
    bool, typer.Option("--allow-outside", help="Let photo paths lead out of the table's folder.")
]


@commands.command("import")
def import_(
    workspace: Workspace,
    path: Annotated[Path, typer.Argument(help="A table, a folder or zip file of recipes, saved pages or an export.")],
    source: SourceOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    allow_outside: AllowOutsideOption = False,
    replace: Annotated[bool, typer.Option("--replace", help="Drop the source's recipes that the table lacks.")] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Show how it is read, and store nothing.")] = False,
) -> None:
    """Add recipes and their photos. Importing twice adds nothing."""
    from pipelines.ingest.importing import ImportOptions, import_path

    options = ImportOptions(source, chosen_columns(column), encoding, allow_outside, replace)
    if preview:
        from pipelines.ingest import preview as stage

        shown = vars(stage.preview(workspace, path, options))
        print_result(shown, "\n".join(_describe_preview(shown)))
        return
    intake = import_path(workspace, path, options)
    print_result(intake.as_json(), describe_intake(intake))


def _describe_preview(shown: dict[str, Any]) -> Iterator[str]:
    if shown["source"]:
        yield f"Source: {shown['source']}" + f", from {shown['files']:,} files" * (shown["files"] > 1)
    yield from (f"  {field:14}← {', '.join(names)}" for field, names in shown["columns"].items())
    for recipe in shown["recipes"]:
        yield f"\n{recipe['title'] or 'No title'} ({recipe['origin']})"
        yield from (f"  - {line}" for line in recipe["ingredient_lines"])
        yield from (f"  {at}. {shorten(step, 100)}" for at, step in enumerate(recipe.get("instructions", ()), start=1))
        rest = {name: value for name, value in recipe.items() if name not in SHOWN_APART}
        yield from (f"  {name}: {shorten(str(value or 'none'), 160)}" for name, value in rest.items())
    for reject in shown["rejects"]:
        yield "\nRejected: {origin}, as {reason}".format(**reject) + f" ({reject['detail']})" * bool(reject["detail"])
    yield "\nNothing was stored."


@commands.command()
def drop(workspace: Workspace, source: Annotated[str, typer.Argument(help="Its name, as `status` shows it.")]) -> None:
    """Take the imports of a source back. Importing it again restores its ids and splits."""
    from pipelines.ingest.dropping import drop_source

    count = drop_source(workspace, source)
    print_result(
        {"source": source, "removed": count}, f"Dropped {count:,} recipes. Run `dishlens build` to apply that."
    )


def describe_intake(intake: IngestCounts) -> str:
    counts = intake.as_json()
    text = "{source}: read {read:,}, added {added:,}, updated {updated:,}, unchanged {unchanged:,}".format(**counts)
    text += f", removed {intake.removed:,}" * bool(intake.removed)
    text += f"; rejected: {describe_counts(intake.rejected)}."
    return text + (f" Without a photo: {describe_counts(intake.photo_problems)}." if intake.photo_problems else "")


@commands.command()
def build(workspace: Workspace) -> None:
    """Update the vocabulary, write a dataset version and run the quality gate."""
    _print_dataset(flow.build(workspace))


@commands.command()
def accept(
    workspace: Workspace,
    reason: Annotated[str, typer.Option(metavar="WHY", help="Why the version is fine. It is kept with the verdict.")],
    version: Annotated[str | None, typer.Argument(help="The version's key. Else the last one stopped.")] = None,
) -> None:
    """Publish a dataset version that the quality gate stopped."""
    from pipelines.dataset.gate import stage as gate

    _print_dataset(gate.accept(workspace, version, reason))


def _print_dataset(dataset: DatasetVersion) -> None:
    summary = dataset.summary
    text = (
        f"{summary['rows']:,} rows ({describe_counts(summary['splits'])}); "
        f"rejected: {describe_counts(summary['rejected'])}.\n{dataset.path}"
    )
    shown = {name: summary[name] for name in ("rows", "rejected", "splits")}
    print_result({"path": dataset.path, "version": dataset.key, **shown}, text)
