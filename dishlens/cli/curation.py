"""Commands that curate the vocabulary."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dishlens.cli.common import (
    EncodingOption,
    JsonOption,
    WorkspaceOption,
    open_workspace,
    print_json,
    print_result,
    print_text,
)
from pipelines.errors import UsageError

if TYPE_CHECKING:
    from ingredient_normalization.curation.decisions import Action, Decision
    from ingredient_normalization.curation.review import Proposal, VocabularyEntry
    from pipelines.store.workspace import Workspace

PROPOSALS_SHOWN = 20

commands = typer.Typer()

Name = Annotated[str, typer.Argument(help="An entry or an alias.")]
WhoOption = Annotated[str | None, typer.Option("--who", metavar="NAME", help="Who decides. Else your login name.")]
WhyOption = Annotated[str, typer.Option("--why", metavar="TEXT", help="The reason, kept with the decision.")]


@commands.command()
def show(name: Name, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Show the entry that a name leads to: its aliases, example lines and decisions."""
    from pipelines.vocabulary.curation.lookup import find
    from pipelines.vocabulary.curation.view import open_view

    found = find(open_view(open_workspace(workspace)), name)
    value = asdict(found.entry) if found.entry else {"name": found.name}
    value |= {"ignored": found.entry is None, "decisions": list(map(asdict, found.decisions))}
    lines = _describe_entry(found.entry) if found.entry else [f'"{found.name}" is ignored.']
    lines += _section("Decisions", [f"line {decision.line}: {decision}" for decision in found.decisions])
    print_result(value, "\n".join(lines), as_json)


@commands.command()
def review(
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the queue as .csv or .xlsx.")] = None,
    answers: Annotated[Path | None, typer.Option("--import", metavar="FILE", help="Apply a sheet's answers.")] = None,
    encoding: EncodingOption = None,
    who: WhoOption = None,
    why: WhyOption = "",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the doubtful merges, those that change the most recipes first, or work on them in a spreadsheet."""
    from pipelines.vocabulary.curation import spreadsheet
    from pipelines.vocabulary.curation.view import open_view

    if export and answers:
        raise UsageError("Give --export or --import, not both.")
    opened = open_workspace(workspace)
    if answers:
        count, new = spreadsheet.import_answers(opened, answers, _curator(who), why, encoding)
        text = f"Answers: {count:,}, of which {len(new):,} are new."
        print_result({"answers": count, "recorded": list(map(asdict, new))}, text, as_json)
    elif export:
        rows = spreadsheet.export_queue(open_view(opened), export)
        text = f"Rows: {rows:,}, in {export}. Write accept, reject or ignore under `decision`, then --import the file."
        print_result({"path": export.resolve(), "rows": rows}, text, as_json)
    else:
        _print_queue(open_view(opened).queue, as_json)


@commands.command()
def merge(
    name: Name,
    into: Annotated[str, typer.Argument(help="The entry that takes it.")],
    who: WhoOption = None,
    why: WhyOption = "",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make NAME an alias of INTO. An entry takes its aliases along."""
    _decide(open_workspace(workspace), "merge", name, into, who, why, as_json)


@commands.command()
def split(
    alias: Annotated[str, typer.Argument(help="A name that leads to another entry.")],
    who: WhoOption = None,
    why: WhyOption = "",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make an alias an entry of its own."""
    _decide(open_workspace(workspace), "split", alias, "", who, why, as_json)


@commands.command()
def rename(
    name: Name,
    new_name: Annotated[str, typer.Argument(help="What its entry is called from now on.")],
    who: WhoOption = None,
    why: WhyOption = "",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give an entry another name. It keeps its id and its aliases."""
    _decide(open_workspace(workspace), "rename", name, new_name, who, why, as_json)


@commands.command()
def ignore(
    name: Name,
    who: WhoOption = None,
    why: WhyOption = "",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Leave a name out of all recipes, as it is no ingredient."""
    _decide(open_workspace(workspace), "ignore", name, "", who, why, as_json)


@commands.command("keep-apart")
def keep_apart(
    name: Name,
    other: Name,
    who: WhoOption = None,
    why: WhyOption = "",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Never merge two names, nor propose it again."""
    _decide(open_workspace(workspace), "keep", name, other, who, why, as_json)


@commands.command()
def undo(
    about: Annotated[str | None, typer.Argument(metavar="[NAME|LINE]", help="Else the latest of all.")] = None,
    who: WhoOption = None,
    why: WhyOption = "",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo the latest decision, or the latest about a name, or the one on a line of decisions.txt."""
    from pipelines.vocabulary.curation.deciding import undo_latest

    _print_recorded([undo_latest(open_workspace(workspace), about, _curator(who), why)], as_json)


@commands.command()
def diff(
    old: Annotated[str | None, typer.Argument(help="A vocabulary's or dataset's key. Else the previous one.")] = None,
    new: Annotated[str | None, typer.Argument(help="Another. Else the current one.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two versions, and how many recipes each change touches."""
    from pipelines.vocabulary.curation.diff import diff_versions

    found = diff_versions(open_workspace(workspace), old, new)
    lines = [f"{'recipes':>8}  change", *(f"{change.recipes:>8,}  {change}" for change in found.changes)]
    total = f"From {found.old} to {found.new}. Changes: {len(found.changes):,}. Recipes touched: {found.recipes:,}."
    print_result(asdict(found), "\n".join([*lines, total] if found.changes else [total]), as_json)


def _curator(who: str | None) -> str:
    from pipelines.store.files import operator

    return who or operator()


def _decide(
    workspace: "Workspace", action: "Action", name: str, other: str, who: str | None, why: str, as_json: bool
) -> None:
    from ingredient_normalization.curation.decisions import Decision
    from pipelines.vocabulary.curation.deciding import decide

    _print_recorded(decide(workspace, [Decision(action, name, other, who=_curator(who), why=why)]), as_json)


def _print_recorded(decisions: list["Decision"], as_json: bool) -> None:
    text = "\n".join(f"Recorded on line {decision.line}: {decision.statement}" for decision in decisions)
    print_result({"recorded": list(map(asdict, decisions))}, text or "That is decided already.", as_json)


def _print_queue(queue: list["Proposal"], as_json: bool) -> None:
    if as_json:
        for proposal in queue:
            print_json({"recipes": proposal.recipes, **asdict(proposal)})
        return
    for proposal in queue[:PROPOSALS_SHOWN]:
        print_text(f'Into "{proposal.into}" ({proposal.into_recipes:,}):')
        for doubt in proposal.doubts:
            print_text(f"{doubt.recipes:>8,}  {doubt.name}: {doubt.reason}")
    rest = " See them all with --json, --export or `dishlens serve`." if len(queue) > PROPOSALS_SHOWN else ""
    print_text(f"Proposals to review: {len(queue):,}. Numbers count recipes.{rest}" if queue else "Nothing to review.")


def _describe_entry(entry: "VocabularyEntry") -> list[str]:
    facts: dict[str, Any] = {"id": entry.id, "bit": entry.position, "recipes": f"{entry.recipes:,}"}
    return [
        entry.name,
        *(f"  {label}: {'none' if value is None else value}" for label, value in facts.items()),
        *_section("Aliases", [f"{alias.recipes:>6,}  {alias.name} ({alias.how})" for alias in entry.aliases]),
        *_section("Example lines", [" ".join(line.split()) for line in entry.examples]),
    ]


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in lines)] if lines else []
