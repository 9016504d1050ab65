"""Commands that build and use the vocabulary."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dishlens.cli import curation
from dishlens.cli.common import Commands, print_json, print_result, wants_json
from pipelines.store.kinds import VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.text import decode_text, read_text

LinesArgument = Annotated[Path | None, typer.Argument(help="Ingredient lines. Else standard input.")]

commands = Commands()
vocab = Commands(no_args_is_help=True, help="Build, list and curate the ingredient vocabulary.")
vocab.add_typer(curation.commands)
commands.add_typer(vocab, name="vocab")


@vocab.command("build")
def build(workspace: Workspace) -> None:
    """Build the vocabulary from all raw recipes and the curator's decisions."""
    from pipelines.vocabulary.stage import build_vocabulary

    artifact = build_vocabulary(workspace)
    summary = artifact.summary
    text = (
        f"{summary['size']:,} entries from {summary['raw_names']:,} names cover {summary['coverage']:.1%} of the "
        f"ingredient lines. Proposed merges to review: {summary['to_review']:,}."
    )
    print_result({**summary, "path": artifact.path}, text)


@vocab.command("list")
def list_entries(workspace: Workspace) -> None:
    """List the entries that have a bit, commonest first."""
    from pipelines.vocabulary.curation.versions import load_version
    from pipelines.vocabulary.curation.view import open_view

    entries = open_view(workspace, load_version(VocabularyVersion.require(workspace))).entries.values()
    if not wants_json():
        print(f"{'id':>6} {'recipes':>8}  name")
    for entry in entries:
        if entry.position is not None:
            value = {"id": entry.id, "name": entry.name, "recipes": entry.recipes}
            print_result(value, f"{entry.id:>6} {entry.recipes:>8,}  {entry.name}")


@commands.command()
def normalize(workspace: Workspace, file: LinesArgument = None) -> None:
    """Turn ingredient lines into canonical names. Always prints JSON, a line for each line."""
    from pipelines.vocabulary.stage import current_vocabulary

    lines, vocabulary = _read_lines(file), current_vocabulary(workspace)
    for line in lines:
        reading = vocabulary.read(line)
        print_json({"line": line, "names": reading.names, "attributes": reading.attributes})


@commands.command()
def parse(workspace: Workspace, file: LinesArgument = None) -> None:
    """Read the amounts and foods of ingredient lines. Always prints JSON, a line for each line."""
    from ingredient_normalization.descriptions import describe
    from pipelines.vocabulary.stage import current_vocabulary

    lines, vocabulary = _read_lines(file), current_vocabulary(workspace)
    for line in lines:
        print_json(describe(vocabulary, line))


def _read_lines(file: Path | None) -> list[str]:
    text = read_text(file) if file and str(file) != "-" else decode_text(sys.stdin.buffer.read(), "Standard input")
    return text.removesuffix("\n").split("\n") if text else []
