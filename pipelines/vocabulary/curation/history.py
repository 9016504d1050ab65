"""Every decision that was ever taken, and what has become of it."""

from dataclasses import dataclass

from ingredient_normalization.curation.decisions import Decision, undone_by
from ingredient_normalization.curation.overrides import Overrides
from ingredient_normalization.errors import LineError
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.journal import Journal
from pipelines.vocabulary.curation.versions import current_matcher


@dataclass(frozen=True)
class Record:
    """One that is not undone can still be out of force: a split lifts a merge, and a fact takes a later value."""

    decision: Decision
    in_force: bool
    undone: Decision | None = None


def history(workspace: Workspace, words: str = "") -> list[Record]:
    """The decisions whose lines hold all the words, newest first."""
    lines = Journal(workspace).history()
    undone = undone_by(lines)
    taken = [decision for decision in lines if not decision.undo]
    standing = [decision for decision in taken if decision not in undone]
    try:
        overrides = Overrides(standing, current_matcher(workspace))
        in_force = set(filter(overrides.is_in_force, standing))
    except LineError:  # The file has a conflict, which an undo from this list can end.
        in_force = set(standing)
    found = (d for d in reversed(taken) if all(word in str(d).casefold() for word in words.casefold().split()))
    return [Record(decision, decision in in_force, undone.get(decision)) for decision in found]
