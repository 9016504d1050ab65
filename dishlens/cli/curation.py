"""Commands that curate the vocabulary."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from dishlens.cli.common import (
    Commands,
    EncodingOption,
    WhoOption,
    print_json,
    print_result,
    print_text,
    wants_json,
)
from ingredient_normalization.curation.decisions import Action, Decision
from ingredient_normalization.curation.review import Language, Proposal, VocabularyEntry
from pipelines.errors import UsageError
from pipelines.store.files import operator
from pipelines.store.workspace import Workspace

PROPOSALS_SHOWN = 20

commands = Commands()

Name = Annotated[str, typer.Argument(help="An entry or an alias.")]
Into = Annotated[str, typer.Argument(help="The entry that takes it.")]
Alias = Annotated[str, typer.Argument(help="A name that leads to another entry.")]
NewName = Annotated[str, typer.Argument(help="What its entry is called from now on.")]
WhyOption = Annotated[str, typer.Option("--why", metavar="TEXT", help="The reason, kept with the decision.")]


@commands.command()
def show(workspace: Workspace, name: Name) -> None:
    """Show the entry that a name leads to: its facts, aliases, example lines and decisions."""
    from pipelines.vocabulary.curation.effects import in_words
    from pipelines.vocabulary.curation.lookup import find
    from pipelines.vocabulary.curation.view import open_view

    found = find(open_view(workspace), name)
    value = asdict(found.entry) | asdict(found.facts) if found.entry else {"name": found.name}
    value |= {"ignored": found.entry is None, "decisions": list(map(asdict, found.decisions))}
    lines = _describe_entry(found.entry, in_words(found.facts)) if found.entry else [f'"{found.name}" is ignored.']
    lines += _section("Decisions", [f"line {decision.line}: {decision}" for decision in found.decisions])
    print_result(value, "\n".join(lines))


@commands.command()
def review(
    workspace: Workspace,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the queue as .csv or .xlsx.")] = None,
    answers: Annotated[Path | None, typer.Option("--import", metavar="FILE", help="Apply a sheet's answers.")] = None,
    language: Annotated[str | None, typer.Option(metavar="en|zh", help="Only names in this language.")] = None,
    encoding: EncodingOption = None,
    who: WhoOption = None,
    why: WhyOption = "",
) -> None:
    """List the proposals, those likely to change the most recipes first, or work on them in a spreadsheet."""
    from pipelines.vocabulary.curation import spreadsheet
    from pipelines.vocabulary.curation.view import open_view

    if export and answers:
        raise UsageError("Give --export or --import, not both.")
    if language not in (None, *get_args(Language)):
        raise UsageError(f'--language is en or zh, not "{language}".')
    if answers:
        count, new = spreadsheet.import_answers(workspace, answers, who or operator(), why, encoding)
        text = f"Answers: {count:,}, of which {len(new):,} are new."
        print_result({"answers": count, "recorded": list(map(asdict, new))}, text)
    elif export:
        rows = spreadsheet.export_queue(open_view(workspace), export, language)
        text = f"Rows: {rows:,}, in {export}. Answer under `decision`, then --import the file."
        print_result({"path": export.resolve(), "rows": rows}, text)
    else:
        _print_queue([each for each in open_view(workspace).queue if language in (None, each.language)])


@commands.command()
def merge(workspace: Workspace, name: Name, into: Into, who: WhoOption = None, why: WhyOption = "") -> None:
    """Make NAME an alias of INTO. An entry takes its aliases along."""
    _decide(workspace, "merge", name, into, who, why)


@commands.command()
def split(workspace: Workspace, alias: Alias, who: WhoOption = None, why: WhyOption = "") -> None:
    """Make an alias an entry of its own."""
    _decide(workspace, "split", alias, "", who, why)


@commands.command()
def rename(workspace: Workspace, name: Name, new_name: NewName, who: WhoOption = None, why: WhyOption = "") -> None:
    """Give an entry another name. It keeps its id and its aliases."""
    _decide(workspace, "rename", name, new_name, who, why)


@commands.command()
def ignore(workspace: Workspace, name: Name, who: WhoOption = None, why: WhyOption = "") -> None:
    """Leave a name out of all recipes, as it is no ingredient."""
    _decide(workspace, "ignore", name, "", who, why)


@commands.command("keep-apart")
def keep_apart(workspace: Workspace, name: Name, other: Name, who: WhoOption = None, why: WhyOption = "") -> None:
    """Never merge two names, nor propose it again."""
    _decide(workspace, "keep", name, other, who, why)


@commands.command("set")
def set_facts(
    workspace: Workspace,
    name: Name,
    parent: Annotated[str | None, typer.Option(metavar="NAME", help="What it is a kind of, or none.")] = None,
    english: Annotated[str | None, typer.Option(metavar="NAME", help="Its English name, or none.")] = None,
    allergens: Annotated[str | None, typer.Option(metavar="A,B", help="Its allergens, none or unknown.")] = None,
    meat: Annotated[str | None, typer.Option(metavar="yes|no|unknown", help="Whether it is meat or fish.")] = None,
    who: WhoOption = None,
    why: WhyOption = "",
) -> None:
    """Set an entry's facts. Its kinds inherit them."""
    from pipelines.vocabulary.curation.deciding import decide

    given: dict[Action, str | None] = {"parent": parent, "english": english, "allergens": allergens, "meat": meat}
    wanted = [
        Decision(fact, name, value, who or operator(), why=why) for fact, value in given.items() if value is not None
    ]
    if not wanted:
        raise UsageError("Give --parent, --english, --allergens or --meat.")
    _print_recorded(decide(workspace, wanted))


@commands.command()
def undo(
    workspace: Workspace,
    about: Annotated[str | None, typer.Argument(metavar="[NAME|LINE]", help="Else the latest of all.")] = None,
    who: WhoOption = None,
    why: WhyOption = "",
) -> None:
    """Undo the latest decision, or the latest about a name, or the one on a line of decisions.txt."""
    from pipelines.vocabulary.curation.undoing import undo_latest

    _print_recorded([undo_latest(workspace, about, who or operator(), why)])


@commands.command()
def diff(
    workspace: Workspace,
    old: Annotated[str | None, typer.Argument(help="A vocabulary's or dataset's key. Else the previous one.")] = None,
    new: Annotated[str | None, typer.Argument(help="Another. Else the current one.")] = None,
) -> None:
    """Show what changed between two versions, and how many recipes each change touches."""
    from pipelines.vocabulary.curation.diff import diff_versions

    found = diff_versions(workspace, old, new)
    lines = [f"{'recipes':>8}  change", *(f"{change.recipes:>8,}  {change}" for change in found.changes)]
    total = f"From {found.old} to {found.new}. Changes: {len(found.changes):,}. Recipes touched: {found.recipes:,}."
    print_result(asdict(found), "\n".join([*lines, total] if found.changes else [total]))


def _decide(workspace: Workspace, action: Action, name: str, other: str, who: str | None, why: str) -> None:
    from pipelines.vocabulary.curation.deciding import decide

    _print_recorded(decide(workspace, [Decision(action, name, other, who=who or operator(), why=why)]))


def _print_recorded(decisions: list[Decision]) -> None:
    text = "\n".join(f"Recorded on line {decision.line}: {decision.statement}" for decision in decisions)
    print_result({"recorded": list(map(asdict, decisions))}, text or "That is decided already.")


def _print_queue(queue: list[Proposal]) -> None:
    if wants_json():
        for proposal in queue:
            print_json(proposal.as_json())
        return
    for proposal in queue[:PROPOSALS_SHOWN]:
        question = "Kinds of" if proposal.answer == "parent" else "Into"
        print_text(f'{question} "{proposal.into}" ({proposal.into_recipes:,}):')
        for doubt in proposal.doubts:
            print_text(f"{doubt.recipes:>8,}  {doubt.name}: {doubt.reason}")
    rest = " See them all with --json, --export or `dishlens serve`." if len(queue) > PROPOSALS_SHOWN else ""
    print_text(f"Proposals to review: {len(queue):,}. Numbers count recipes.{rest}" if queue else "Nothing to review.")


def _describe_entry(entry: VocabularyEntry, known: dict[str, str]) -> list[str]:
    facts: dict[str, Any] = {"id": entry.id, "bit": entry.position, "recipes": f"{entry.recipes:,}", **known}
    return [
        entry.name,
        *(f"  {label}: {'none' if value is None else value}" for label, value in facts.items()),
        *_section("Aliases", [f"{alias.recipes:>6,}  {alias.name} ({alias.how})" for alias in entry.aliases]),
        *_section("Example lines", [" ".join(line.split()) for line in entry.examples]),
    ]


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in lines)] if lines else []
