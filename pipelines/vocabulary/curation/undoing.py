"""Undo decisions. One that later decisions rest on stays until they are undone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.overrides import Overrides
from ingredient_normalization.errors import LineError
from ingredient_normalization.matching.matcher import Matcher
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.cleaning import clean_name
from ingredient_normalization.words.spelling import spelling_key
from pipelines.errors import DishlensError
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation import journal
from pipelines.vocabulary.curation.journal import DecisionsRefused, Journal, as_written
from pipelines.vocabulary.curation.versions import current_matcher


def undo(workspace: Workspace, decisions: Sequence[Decision], who: str) -> list[Decision]:
    """Cancel those of `decisions` that still stand. One that says who took it and when cancels no other's."""
    wanted = {(decision.subject, decision.who, decision.when) for decision in map(as_written, decisions)}
    matcher = current_matcher(workspace)
    with journal.writing(workspace) as file:
        chosen = {d.subject: d for d in file.standing() if wanted & {(d.subject, d.who, d.when), (d.subject, "", "")}}
        return _cancel(file, matcher, list(chosen.values()), who, "")


def undo_latest(workspace: Workspace, about: str | None, who: str, why: str) -> Decision:
    """Cancel the latest decision of all, or the latest about a name, or the one on a line."""
    matcher = current_matcher(workspace)
    with journal.writing(workspace) as file:
        chosen = file.standing()
        if about is not None:
            chosen = _about(chosen, about) or _about(chosen, matcher.match(clean_name(about) or "-").name)
        if not chosen:
            which = "" if about is None else f" on line {about}" if about.isdecimal() else f' about "{about}"'
            raise DishlensError(f"There is no decision{which} to undo.")
        return _cancel(file, matcher, chosen[-1:], who, why)[0]


def _about(decisions: list[Decision], about: str) -> list[Decision]:
    if about.isdecimal():
        return [decision for decision in decisions if str(decision.line) == about]
    key = spelling_key(clean_name(about))
    return [decision for decision in decisions if key in map(spelling_key, decision.names)]


def _cancel(file: Journal, matcher: Matcher, chosen: list[Decision], who: str, why: str) -> list[Decision]:
    standing = file.standing()
    lines = []
    for decision in chosen:
        *earlier, latest = (same for same in standing if same.subject == decision.subject)
        is_repeat = all(_is_idle(same, latest, standing) for same in earlier)
        if latest != decision and not is_repeat:
            raise DecisionsRefused([("", f"It was decided again on line {latest.line}. Undo that first.")])
        lines.append(replace(decision, undo=True, last=not is_repeat, who=who, why=why))

    def check(remaining: list[Decision]) -> None:
        after = Vocabulary(matcher, remaining).overrides
        later = [decision for decision in remaining if decision.line > min(undone.line for undone in chosen)]
        if problems := list(_dependents(standing, after, later, matcher)):
            raise DecisionsRefused([("", problem) for problem in problems])

    return file.append(lines, check)


def _is_idle(earlier: Decision, latest: Decision, standing: list[Decision]) -> bool:
    """Whether `latest` only says `earlier` again, with nothing about the name between them."""
    between = (d for d in standing if earlier.line < d.line < latest.line and d.subject != latest.subject)
    return spelling_key(latest.name) not in {spelling_key(decision.name) for decision in between}


def _dependents(standing: list[Decision], after: Overrides, later: list[Decision], matcher: Matcher) -> Iterator[str]:
    """The decisions whose names would come to mean something else: a split-off name its old entry, say."""
    try:
        before = Overrides(standing, matcher)
    except LineError:
        return  # The undo mends the file.
    for decision in reversed(later):
        if changed := [name for name in decision.names if before.meaning(name) != after.meaning(name)]:
            yield f'`{decision.statement}` on line {decision.line} uses the name "{changed[0]}". Undo that first.'
