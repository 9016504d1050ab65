"""The recipes that users have left out of the dataset. Each change is a line in a ledger, and nothing is deleted."""

from collections.abc import Iterable
from dataclasses import dataclass

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import UsageError
from pipelines.store import raw
from pipelines.store.files import digest_of, now, operator
from pipelines.store.kinds import DatasetVersion
from pipelines.store.ledger import open_ledger, read_ledger
from pipelines.store.tables import TEXT, Column, Table
from pipelines.store.workspace import Workspace

LEDGER = "exclusions"
EXCLUDE, INCLUDE = "exclude", "include"
IDS_SHOWN = 5


class ExclusionLedger(Table):
    id = Column[str](TEXT, "The recipe.")
    action = Column[str](TEXT, "What was decided.", values=(EXCLUDE, INCLUDE))
    who = Column[str](TEXT, "Who decided it.")
    when = Column[str](TEXT, "The time, in UTC.")
    reason = Column[str](TEXT, "Why.")


@dataclass(frozen=True)
class JournalEntry:
    id: str
    action: str
    who: str
    when: str
    reason: str


Excluded = dict[str, JournalEntry]


def journal(workspace: Workspace) -> list[JournalEntry]:
    """Every exclusion and inclusion, oldest first."""
    return [JournalEntry(**row) for row in read_ledger(workspace, LEDGER, ExclusionLedger.schema).to_pylist()]


def in_force(workspace: Workspace) -> Excluded:
    """The entry that leaves out each excluded recipe, by its id."""
    latest = {entry.id: entry for entry in journal(workspace)}
    return {recipe: entry for recipe, entry in latest.items() if entry.action == EXCLUDE}


def key_of(excluded: Excluded) -> str | None:
    """All that a dataset version takes from the exclusions."""
    return digest_of({recipe: entry.reason for recipe, entry in excluded.items()}) if excluded else None


def awaits_build(workspace: Workspace, dataset: DatasetVersion) -> bool:
    """Whether the exclusions or `dataset.keep` have changed since the version was built."""
    built_with = dataset.inputs.get("exclusions"), dataset.settings.get("keep", "")
    return built_with != (key_of(in_force(workspace)), workspace.settings.dataset.keep)


def exclude(workspace: Workspace, ids: Iterable[str], reason: str, who: str | None = None) -> list[str]:
    """Leave recipes out from the next build on. The result lacks those that were excluded already."""
    if not reason.strip():
        raise UsageError("Say why the recipes are left out, with --reason.")
    return _record(workspace, EXCLUDE, ids, reason, who)


def include(workspace: Workspace, ids: Iterable[str], reason: str = "", who: str | None = None) -> list[str]:
    """Let excluded recipes back in. The result lacks those that were not excluded."""
    return _record(workspace, INCLUDE, ids, reason, who)


def _record(workspace: Workspace, action: str, ids: Iterable[str], reason: str, who: str | None) -> list[str]:
    wanted = list(dict.fromkeys(recipe.strip().lower() for recipe in ids))
    with open_ledger(workspace, LEDGER, ExclusionLedger.schema) as ledger:
        excluded = in_force(workspace)
        _require_recipes(workspace, {*wanted} - excluded.keys())
        changed = [recipe for recipe in wanted if (recipe in excluded) == (action == INCLUDE)]
        signed = {"action": action, "who": _storable(who or operator()), "when": now(), "reason": _storable(reason)}
        ledger.append([{"id": recipe, **signed} for recipe in changed])
    return changed


def _storable(text: str) -> str:
    return text.strip().encode(errors="replace").decode()


def _require_recipes(workspace: Workspace, ids: set[str]) -> None:
    """A recipe need not be in the dataset yet, but the dataset is the quicker place to look."""
    if ids and (dataset := DatasetVersion.current(workspace)):
        ids = ids.difference(RecipeTable(dataset).arrow("id")["id"].to_pylist())
    if ids:
        with raw.snapshot(workspace) as snapshot:
            ids = ids.difference(recipe.id for recipe in snapshot.recipes())
    if ids:
        shown = ", ".join(map(repr, sorted(ids)[:IDS_SHOWN])) + (", …" if len(ids) > IDS_SHOWN else "")
        raise UsageError(f"There is no recipe {shown}, so nothing was changed. `dishlens rows` lists the ids.")
