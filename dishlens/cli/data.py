"""Commands that import recipes and build datasets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dishlens.cli.common import (
    ColumnOption,
    EncodingOption,
    JsonOption,
    WorkspaceOption,
    chosen_columns,
    describe_counts,
    open_workspace,
    print_result,
)
from pipelines.store.kinds import DatasetVersion

if TYPE_CHECKING:
    from pipelines.ingest.counts import IngestCounts

commands = typer.Typer()

SourceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The source's name. Else the folder's and the file's names.")
]
AllowOutsideOption = Annotated[
    bool, typer.Option("--allow-outside", help="Let photo paths lead out of the table's folder.")
]


@commands.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A table, a folder that holds one, a WARC file or saved pages.")],
    source: SourceOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    allow_outside: AllowOutsideOption = False,
    replace: Annotated[bool, typer.Option("--replace", help="Drop the source's recipes that the table lacks.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add recipes and their photos. Importing twice adds nothing."""
    from pipelines.ingest.importing import ImportOptions, import_path

    options = ImportOptions(source, chosen_columns(column), encoding, allow_outside, replace)
    intake = import_path(open_workspace(workspace), path, options)
    print_result(intake.as_json(), describe_intake(intake), as_json)


def describe_intake(intake: "IngestCounts") -> str:
    counts = intake.as_json()
    text = "{source}: read {read:,}, added {added:,}, updated {updated:,}, unchanged {unchanged:,}".format(**counts)
    text += f"; rejected: {describe_counts(intake.rejected)}."
    return text + (f" Without a photo: {describe_counts(intake.photo_problems)}." if intake.photo_problems else "")


@commands.command()
def build(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Update the vocabulary, write a dataset version and run the quality gate."""
    from pipelines import flow

    _print_dataset(flow.build(open_workspace(workspace)), as_json)


@commands.command()
def accept(
    reason: Annotated[str, typer.Option(metavar="WHY", help="Why the version is fine. It is kept with the verdict.")],
    version: Annotated[str | None, typer.Argument(help="The version's key. Else the last one stopped.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Publish a dataset version that the quality gate stopped."""
    from pipelines.dataset.gate import stage as gate

    _print_dataset(gate.accept(open_workspace(workspace), version, reason), as_json)


def _print_dataset(dataset: "DatasetVersion", as_json: bool) -> None:
    summary = dataset.summary
    text = (
        f"{summary['rows']:,} rows ({describe_counts(summary['splits'])}); "
        f"rejected: {describe_counts(summary['rejected'])}.\n{dataset.path}"
    )
    shown = {name: summary[name] for name in ("rows", "rejected", "splits")}
    print_result({"path": dataset.path, "version": dataset.key, **shown}, text, as_json)
