"""Take and undo decisions. Whatever is refused changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ingredient_normalization.curation.decisions import JOINERS, Decision, effective_decisions
from ingredient_normalization.vocabulary import curated_names
from ingredient_normalization.words.cleaning import clean_name
from ingredient_normalization.words.spelling import spelling_key
from pipelines.errors import DishlensError
from pipelines.store.kinds import VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation import journal
from pipelines.vocabulary.curation.journal import DecisionsRefused, Journal
from pipelines.vocabulary.curation.lookup import UnknownName, is_known, read_as
from pipelines.vocabulary.curation.versions import Version, load_version, up_to_date
from pipelines.vocabulary.curation.view import CurationView, open_view


def decide(workspace: Workspace, wanted: Sequence[Decision], places: Sequence[str] = ()) -> list[Decision]:
    """Record all of `wanted` or none, and return those that were not in force already.

    `places` say where each came from, such as a sheet's rows, for the message of a refusal.
    """
    version = _version_for(workspace, wanted)
    _ = version.review  # Loaded before the lock is taken, so that other curators need not wait.
    with journal.writing(workspace) as file:
        view = open_view(workspace, version)
        holds = in_force(view)
        new: dict[str, tuple[Decision, str]] = {}
        problems = []
        for typed, place in zip(wanted, places or [""] * len(wanted), strict=True):
            try:
                if not holds(decision := _cleaned(typed)):
                    _validate(view, decision)
                    new.setdefault(decision.statement, (decision, place))
            except DishlensError as error:
                problems.append((place, str(error)))
        if problems:
            raise DecisionsRefused(problems)
        decisions, origins = [decision for decision, _ in new.values()], [place for _, place in new.values()]
        return file.append(decisions, version.vocabulary.with_decisions, origins)


def _version_for(workspace: Workspace, wanted: Sequence[Decision]) -> Version:
    """The current version; but a name that it lacks may have come with recipes that were added since its build."""
    view = open_view(workspace)
    names = (clean_name(name) for d in wanted for name in (d.name, "" if d.action == "rename" else d.other))
    return view.version if all(is_known(view, name) for name in names if name) else up_to_date(workspace, view.version)


def in_force(view: CurationView) -> Callable[[Decision], bool]:
    """A test of whether a decision is taken and still holds: a later split lifts a merge, and a later merge a split."""
    effective = effective_decisions(view.decisions)
    taken = {(d.action, d.name, d.other) for d in view.decisions}
    taken |= {(d.action, d.other, d.name) for d in view.decisions if d.action == "keep"}

    def holds(decision: Decision) -> bool:
        if (decision.action, decision.name, decision.other) not in taken:
            return False
        latest = effective.get(spelling_key(decision.name))
        if decision.action == "split":
            return latest is None or latest.action != "merge"
        return decision.action == "keep" or (latest is not None and latest.decides_the_same_as(decision))

    return holds


def undo(workspace: Workspace, decisions: Sequence[Decision], who: str) -> list[Decision]:
    """Cancel those of `decisions` that still stand."""
    with journal.writing(workspace) as file:
        chosen = {d.statement: d for d in file.standing() if any(map(d.decides_the_same_as, decisions))}
        return _cancel(workspace, file, list(chosen.values()), who, "")


def undo_latest(workspace: Workspace, about: str | None, who: str, why: str) -> Decision:
    """Cancel the latest decision of all, or the latest about a name, or the one on a line."""
    with journal.writing(workspace) as file:
        chosen = [decision for decision in file.standing() if about is None or _is_about(decision, about)]
        if not chosen:
            which = "" if about is None else f" on line {about}" if about.isdecimal() else f' about "{about}"'
            raise DishlensError(f"There is no decision{which} to undo.")
        return _cancel(workspace, file, chosen[-1:], who, why)[0]


def _cleaned(typed: Decision) -> Decision:
    decision = replace(typed, name=clean_name(typed.name), other=clean_name(typed.other))
    if not spelling_key(decision.name) or (JOINERS[decision.action] and not spelling_key(decision.other)):
        raise DishlensError(f"In `{typed.statement}`, a name has no letter or digit.")
    if decision.name == decision.other:
        raise DishlensError(f'Both names are "{decision.name}". Give two different ones.')
    return decision if JOINERS[decision.action] else replace(decision, other="")


def _validate(view: CurationView, decision: Decision) -> None:
    """Refuse what the file would take, but can only be a slip."""
    name, other = decision.name, decision.other
    if decision.action == "split":
        _validate_split(view, name)
    elif decision.action == "rename":
        _validate_rename(view, name, other)
    else:
        _require_wording(view, name)
    if decision.action == "keep":
        _require_wording(view, other)
    elif decision.action == "merge":
        _require_entry(view, other)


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


def _validate_split(view: CurationView, alias: str) -> None:
    entry = _require_entry(view, alias) if is_known(view, alias) else read_as(view, alias)
    if entry is None:
        raise UnknownName(view, alias)
    if entry == alias:
        raise DishlensError(f'"{alias}" is an entry, not an alias. `dishlens vocab show` lists its aliases.')
    if rename := next((d for d in view.decisions if d.action == "rename" and d.name == alias), None):
        raise DishlensError(f'"{alias}" was renamed on line {rename.line}. Undo that instead.')


def _validate_rename(view: CurationView, name: str, new_name: str) -> None:
    entry, owner = _require_entry(view, name), view.entry_of(new_name)
    if entry == new_name:
        raise DishlensError(f'The entry of "{name}" is called "{new_name}" already.')
    if owner != entry and owner in view.members and is_known(view, new_name):
        taken = "is an entry already" if owner == new_name else f'already leads to "{owner}"'
        raise DishlensError(f'"{new_name}" {taken}. Merge the two, or choose another name.')


def _is_about(decision: Decision, about: str) -> bool:
    if about.isdecimal():
        return str(decision.line) == about
    return spelling_key(clean_name(about)) in map(spelling_key, curated_names([decision]))


def _cancel(workspace: Workspace, file: Journal, decisions: list[Decision], who: str, why: str) -> list[Decision]:
    artifact = VocabularyVersion.current(workspace)

    def check(remaining: list[Decision]) -> None:
        for decision in decisions:
            _require_unused(decision, remaining)
        if artifact:
            load_version(artifact).vocabulary.with_decisions(remaining)

    return file.append([replace(decision, undo=True, who=who, why=why) for decision in decisions], check)


def _require_unused(undone: Decision, remaining: list[Decision]) -> None:
    """Without its rename, a new name that later decisions use would silently become an entry of its own."""
    if undone.action == "rename":
        for later in remaining:
            if later.line > undone.line and undone.other in (later.name, later.other):
                problem = f'`{later.statement}` on line {later.line} uses the name "{undone.other}". Undo that first.'
                raise DecisionsRefused([("", problem)])
