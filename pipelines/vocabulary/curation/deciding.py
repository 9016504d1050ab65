"""Take decisions. Whatever is refused changes nothing."""

from collections.abc import Sequence
from dataclasses import replace

from ingredient_normalization.curation.decisions import FILE_NAME, Decision, conflict
from ingredient_normalization.words.cleaning import clean_name
from ingredient_normalization.words.spelling import spelling_key
from pipelines.errors import DishlensError
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation import journal
from pipelines.vocabulary.curation.journal import DecisionsRefused, Journal, as_written
from pipelines.vocabulary.curation.lookup import UnknownName, is_known, read_as
from pipelines.vocabulary.curation.versions import Version, up_to_date
from pipelines.vocabulary.curation.view import CurationView, open_view


def decide(
    workspace: Workspace, wanted: Sequence[Decision], places: Sequence[str] = (), may_build: bool = True
) -> list[Decision]:
    """Record all of `wanted` or none, and return those that were not in force already.

    `places` say where each came from, such as a sheet's rows, for the message of a refusal.
    """
    version = _version_for(workspace, wanted) if may_build else open_view(workspace).version
    _ = version.review  # Loaded before the lock is taken, so that other curators need not wait.
    with journal.writing(workspace) as file:
        return record(file, open_view(workspace, version), wanted, places)


def record(file: Journal, view: CurationView, wanted: Sequence[Decision], places: Sequence[str] = ()) -> list[Decision]:
    """`decide`, for whoever holds the file."""
    new: dict[tuple[str, ...], tuple[Decision, str]] = {}
    problems = []
    for typed, place in zip(wanted, places or [""] * len(wanted), strict=True):
        try:
            if not holds(view, typed) and (decision := _exact(view, as_written(typed))):
                new.setdefault(decision.subject, (decision, place))
        except DishlensError as error:
            problems.append((place, str(error)))
    if problems:
        raise DecisionsRefused(problems)

    def check(decisions: list[Decision]) -> None:
        after = view.vocabulary.with_decisions(decisions).overrides
        if kept := next((kept for kept in after.overruled if kept not in view.overrides.overruled), None):
            entry = after.resolve(kept.name).name, after.resolve(kept.other).name
            joining = [d for d in decisions[len(view.decisions) :] if after.resolve(d.name).name in entry]
            raise conflict(FILE_NAME, kept, (joining or decisions)[-1])

    return file.append([decision for decision, _ in new.values()], check, [place for _, place in new.values()])


def holds(view: CurationView, typed: Decision) -> bool:
    """Whether this is decided already, in these or other words."""
    return bool(same_decision(view, typed))


def same_decision(view: CurationView, typed: Decision) -> Decision | None:
    """The decision in force that says what `typed` says."""
    wanted = as_written(typed)
    entry = view.entry_of(wanted.name)
    if wanted.action in ("split", "keep"):
        taken = view.by_subject.get(wanted.subject)
        return taken if taken and view.overrides.is_in_force(taken) else None
    if wanted.action == "rename":
        renames = (d for d in view.decisions if d.action == "rename" and d.other == wanted.other == entry)
        return view.by_subject.get(wanted.subject) or next((d for d in renames if wanted.name != entry), None)
    own = view.overrides.resolve(wanted.name).name
    taken = view.overrides.fact_of(own, wanted.fact) if wanted.fact else view.overrides.step_of(wanted.name)
    if taken is None or taken.action not in (wanted.action, "rename" if wanted.action == "merge" else ""):
        return None
    if taken.other_is_name and wanted.other_is_name:
        return taken if view.entry_of(taken.other) == view.entry_of(wanted.other) else None
    return taken if taken.other == wanted.other else None


def _version_for(workspace: Workspace, wanted: Sequence[Decision]) -> Version:
    """The current version; but a name that it lacks may have come with recipes that were added since its build."""
    view = open_view(workspace)
    names = (clean_name(name) for d in wanted for name in ([d.name] if d.action in ("rename", "english") else d.names))
    return view.version if all(is_known(view, name) for name in names if name) else up_to_date(workspace, view.version)


def _exact(view: CurationView, decision: Decision) -> Decision | None:
    """Refuse what can only be a slip, and call entries by their own names, which no later split can take away.

    None is a merge of two spellings that are one anyway.
    """
    name, other = decision.name, decision.other
    if decision.action == "split":
        return _exact_split(view, decision)
    if decision.action == "rename":
        return _exact_rename(view, decision)
    if decision.fact:
        return _exact_fact(view, decision)
    _require_wording(view, name)
    if decision.action == "keep":
        _require_wording(view, other)
    if decision.action != "merge":
        return decision
    into = _require_entry(view, other)
    if into == view.entry_of(name) and view.overrides.is_into_own_alias(decision):
        return _exact_rename(view, replace(decision, action="rename"))
    if spelling_key(into) != spelling_key(name) or into != view.entry_of(name):
        return replace(decision, other=into)
    return None if view.overrides.automatic(other).name == into else decision  # A cycle, as the file will say


def _require_wording(view: CurationView, name: str) -> None:
    """A known name, or a wording that the parser shortens to one, as it does "steamed egg"."""
    if is_known(view, name):
        return
    if any(map(str.isdigit, name)) or read_as(view, name) in (None, view.entry_of(name)):
        raise UnknownName(view, name)


def _require_entry(view: CurationView, name: str) -> str:
    if not is_known(view, name):
        raise UnknownName(view, name)
    if not (entry := view.entry_of(name)):
        raise DishlensError(f'"{name}" is ignored. Undo that first.')
    return entry


def _exact_split(view: CurationView, split: Decision) -> Decision:
    alias = split.name
    entry = _require_entry(view, alias) if is_known(view, alias) else read_as(view, alias)
    if entry is None:
        raise UnknownName(view, alias)
    if entry == alias:
        raise DishlensError(f'"{alias}" is an entry, not an alias. `dishlens vocab show` lists its aliases.')
    step = view.overrides.step_of(alias)
    if step and step.action == "rename" and step.name == alias:
        raise DishlensError(f'"{alias}" was renamed on line {step.line}. Undo that instead.')
    is_merged_entry = step and step.action == "merge" and view.overrides.meaning(alias)[1]
    return replace(split, name=view.overrides.automatic(alias).name) if is_merged_entry else split


def _exact_rename(view: CurationView, rename: Decision) -> Decision:
    new_name = rename.other
    entry, owner = _require_entry(view, rename.name), view.entry_of(new_name)
    if entry == new_name:
        raise DishlensError(f'The entry of "{rename.name}" is called "{new_name}" already.')
    if not owner:
        raise DishlensError(f'"{new_name}" is ignored. Undo that first, or choose another name.')
    if owner != entry and is_known(view, new_name) and (owner in view.members or owner in view.curated):
        taken = "is an entry already" if owner == new_name else f'already leads to "{owner}"'
        raise DishlensError(f'"{new_name}" {taken}. Merge the two, or choose another name.')
    return replace(rename, name=entry)


def _exact_fact(view: CurationView, decision: Decision) -> Decision:
    """Where languages are joined, a Chinese entry still has facts of its own."""
    _require_entry(view, decision.name)
    entry, value = view.overrides.resolve(decision.name).name, decision.other
    if decision.action == "english" and entry.isascii():
        raise DishlensError(f'"{entry}" is its own English name. To call it something else, rename it.')
    if decision.other_is_name and (decision.action == "parent" or is_known(view, value)):
        value = _require_entry(view, value)
        if value == entry:
            raise DishlensError(f'"{decision.name}" and "{decision.other}" are one entry.')
        if decision.action == "parent" and entry in view.vocabulary.facts.lineage(value):
            raise DishlensError(f'"{value}" is itself a kind of "{entry}". Give it another parent first.')
    return replace(decision, name=entry, other=value)
