"""Answer a proposal. The first answer about a name stands, and one that is refused takes no other with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ingredient_normalization.curation.decisions import Decision
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation import journal
from pipelines.vocabulary.curation.deciding import holds, record
from pipelines.vocabulary.curation.journal import DecisionsRefused, Journal
from pipelines.vocabulary.curation.view import open_view


@dataclass(frozen=True)
class Outcome:
    """`decision` now settles the name, and `is_new` if this answer recorded it. A `problem` says why it did not."""

    name: str
    decision: Decision | None
    is_new: bool = False
    problem: str = ""


def answer(workspace: Workspace, into: str, answers: Sequence[Decision]) -> list[Outcome]:
    """`into` is the food that was proposed, whichever one the answers name."""
    version = open_view(workspace).version
    _ = version.spelling_keys  # Loaded before the lock is taken, so that other curators need not wait.

    def outcome(file: Journal, wanted: Decision) -> Outcome:
        view = open_view(workspace, version)
        if earlier := view.settling(wanted.name, into):
            agrees = wanted.action == earlier.action and holds(view, wanted)
            conflict = f"{earlier.who or 'Someone'} has decided otherwise: {earlier.statement}, on line {earlier.line}."
            return Outcome(wanted.name, earlier, problem="" if agrees else conflict)
        try:
            recorded = record(file, view, [wanted])
        except DecisionsRefused as refusal:
            return Outcome(wanted.name, None, problem=" ".join(refusal.problems))
        return Outcome(wanted.name, next(iter(recorded), None), bool(recorded))

    with journal.writing(workspace) as file:
        return [outcome(file, wanted) for wanted in answers]
