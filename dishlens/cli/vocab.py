"""Commands that build and use the vocabulary."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dishlens.cli import curation
from dishlens.cli.common import JsonOption, WorkspaceOption, open_workspace, print_json, print_result
from pipelines.store.kinds import VocabularyVersion

commands = typer.Typer()
vocab = typer.Typer(no_args_is_help=True, help="Build, list and curate the ingredient vocabulary.")
vocab.add_typer(curation.commands)
commands.add_typer(vocab, name="vocab")


@vocab.command("build")
def build(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Build the vocabulary from all raw recipes and the curator's decisions."""
    from pipelines.vocabulary.stage import build_vocabulary

    artifact = build_vocabulary(open_workspace(workspace))
    summary = artifact.summary
    text = (
        f"{summary['size']:,} entries from {summary['raw_names']:,} names cover {summary['coverage']:.1%} of the "
        f"ingredient lines. Proposed merges to review: {summary['to_review']:,}."
    )
    print_result({**summary, "path": artifact.path}, text, as_json)


@vocab.command("list")
def list_entries(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the entries that have a bit, commonest first."""
    from pipelines.vocabulary.curation.versions import load_version
    from pipelines.vocabulary.curation.view import open_view

    opened = open_workspace(workspace)
    entries = open_view(opened, load_version(VocabularyVersion.require(opened))).entries.values()
    if not as_json:
        print(f"{'id':>6} {'recipes':>8}  name")
    for entry in entries:
        if entry.position is not None:
            value = {"id": entry.id, "name": entry.name, "recipes": entry.recipes}
            print_result(value, f"{entry.id:>6} {entry.recipes:>8,}  {entry.name}", as_json)


@commands.command()
def normalize(
    file: Annotated[Path | None, typer.Argument(help="Ingredient lines. Else standard input.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn ingredient lines into canonical names. Always prints JSON, a line for each line."""
    from pipelines.text import decode_text, read_text
    from pipelines.vocabulary.stage import current_vocabulary

    opened = open_workspace(workspace)
    text = read_text(file) if file and str(file) != "-" else decode_text(sys.stdin.buffer.read(), "Standard input")
    vocabulary = current_vocabulary(opened)
    lines = text.split("\n")
    for line in lines if lines[-1] else lines[:-1]:
        reading = vocabulary.read(line)
        print_json({"line": line, "names": reading.names, "attributes": reading.attributes})
