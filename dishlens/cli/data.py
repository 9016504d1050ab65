"""Commands that import recipes and build datasets."""

from pathlib import Path
from typing import Annotated

import typer

from dishlens.cli.common import (
    ColumnOption,
    Commands,
    EncodingOption,
    chosen_columns,
    describe_counts,
    print_result,
)
from pipelines import flow
from pipelines.ingest.counts import IngestCounts
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace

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
    path: Annotated[Path, typer.Argument(help="A table, a folder that holds one, saved pages or an export.")],
    source: SourceOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    allow_outside: AllowOutsideOption = False,
    replace: Annotated[bool, typer.Option("--replace", help="Drop the source's recipes that the table lacks.")] = False,
) -> None:
    """Add recipes and their photos. Importing twice adds nothing."""
    from pipelines.ingest.importing import ImportOptions, import_path

    options = ImportOptions(source, chosen_columns(column), encoding, allow_outside, replace)
    intake = import_path(workspace, path, options)
    print_result(intake.as_json(), describe_intake(intake))


def describe_intake(intake: IngestCounts) -> str:
    counts = intake.as_json()
    text = "{source}: read {read:,}, added {added:,}, updated {updated:,}, unchanged {unchanged:,}".format(**counts)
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
