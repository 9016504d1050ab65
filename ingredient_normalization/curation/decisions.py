"""The curator's decisions: one readable line each, checked against each other.

    merge "spring garlic" into "green garlic" by "Ann" on 2026-03-01T09:30:00Z because "the same plant"
    split "prawn"
    rename "green onion" to "scallion"
    ignore "toothpick"
    keep "beet" apart from "beef"
    set parent of "cheddar" to "cheese"
    undo split "prawn" by "Bo" on 2026-03-02

Who, when and why may be left out. The file only grows: an `undo` line cancels the decision that it repeats. Of one
that was taken several times, `undo last` cancels the latest alone.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Literal

from ingredient_normalization.curation.fact_values import FACTS, NONE, Fact, written_value
from ingredient_normalization.errors import LineError
from ingredient_normalization.words.cleaning import clean_name
from ingredient_normalization.words.spelling import spelling_key

FILE_NAME = "decisions.txt"

Action = Literal["merge", "split", "rename", "ignore", "keep", "parent", "english", "allergens", "meat"]

# The words before each action's second name.
JOINERS: dict[Action, str] = {"merge": "into", "split": "", "rename": "to", "ignore": "", "keep": "apart from"}
JOINERS |= dict.fromkeys(FACTS, "to")
QUOTED = r'"(?:[^"\\]|\\.)*"'
LINE = re.compile(
    rf"""(?P<undo>undo\s+(?P<last>last\s+)?)?(?:set\s+(?P<fact>\w+)\s+of|(?P<action>\w+))\s+(?P<name>{QUOTED})
    (?:\s+(?P<joiner>into|to|apart\s+from)\s+(?P<other>{QUOTED}))?
    (?:\s+by\s+(?P<who>{QUOTED}))?(?:\s+on\s+(?P<when>[^\s\#]+))?(?:\s+because\s+(?P<why>{QUOTED}))?\s*(?:\#.*)?""",
    re.VERBOSE | re.IGNORECASE,
)
CURLY_QUOTES = str.maketrans("“”", '""')
LINE_END = re.compile(r"\r\n|\r|\n")
INVISIBLE = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
FORMS = (
    'merge "A" into "B", split "A", rename "A" to "B", ignore "A", keep "A" apart from "B", '
    'or set parent (or english, allergens, meat) of "A" to "B"'
)


@dataclass(frozen=True)
class Decision:
    """One line. `other` is the second name, or a fact's value. `line` is 0 until it is read from a file."""

    action: Action
    name: str
    other: str = ""
    who: str = ""
    when: str = ""
    why: str = ""
    undo: bool = False
    line: int = 0
    last: bool = False

    @property
    def fact(self) -> Fact | None:
        """The fact that it sets, if it sets one."""
        return next((fact for fact in FACTS if fact == self.action), None)

    @property
    def other_is_name(self) -> bool:
        if self.fact:
            return self.fact in ("parent", "english") and self.other != NONE
        return bool(self.other)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, self.other) if self.other_is_name else (self.name,)

    @property
    def joiner(self) -> str:
        return JOINERS[self.action]

    @property
    def statement(self) -> str:
        """What is decided, without who, when and why."""
        second = f" {self.joiner} {_quoted(self.other)}" if self.joiner else ""
        verb = f"set {self.fact} of" if self.fact else self.action
        return f"{'undo ' * self.undo}{'last ' * self.last}{verb} {_quoted(self.name)}{second}"

    def __str__(self) -> str:
        """The line for the file."""
        who = f" by {_quoted(self.who)}" if self.who else ""
        when = f" on {self.when}" if self.when else ""
        why = f" because {_quoted(self.why)}" if self.why else ""
        return f"{self.statement}{who}{when}{why}"

    @property
    def subject(self) -> tuple[str, ...]:
        """Equal for lines that decide the same, or undo it."""
        names = (self.name, self.other)
        return self.action, *(sorted(names) if self.action == "keep" else names)


def parse_decisions(text: str, file: str = FILE_NAME) -> list[Decision]:
    """The decisions that are not undone, oldest first. Raises LineError for a mistake, a conflict or a cycle.

    To check a new decision, parse the file's text with `str(decision)` added as its last line.
    """
    history = read_history(text, file)
    undone = undone_by(history)
    cancelling = set(undone.values())
    if idle := next((line for line in history if line.undo and line not in cancelling), None):
        statement = replace(idle, undo=False, last=False).statement
        raise LineError(file, idle.line, f"there is no `{statement}` in force above it to undo.")
    decisions = [decision for decision in history if not decision.undo and decision not in undone]
    _check(decisions, file)
    return decisions


def undone_by(history: Iterable[Decision]) -> dict[Decision, Decision]:
    """Each decision that is undone, with the line that undoes it."""
    standing: dict[tuple[str, ...], list[Decision]] = {}
    undone: dict[Decision, Decision] = {}
    for decision in history:
        same = standing.setdefault(decision.subject, [])
        if decision.undo:
            cancelled = slice(-1 if decision.last else 0, None)
            undone |= dict.fromkeys(same[cancelled], decision)
            del same[cancelled]
        else:
            same.append(decision)
    return undone


def read_history(text: str, file: str = FILE_NAME) -> list[Decision]:
    """Every line's decision, undone ones and `undo` lines too."""
    lines = enumerate((line.strip() for line in LINE_END.split(text.removeprefix("\ufeff"))), start=1)
    history = []
    for number, line in lines:
        if line and not line.startswith("#"):
            try:
                history.append(_parse_line(line, number))
            except ValueError as error:
                raise LineError(file, number, str(error)) from error
    return history


@lru_cache(maxsize=50_000)  # A server reads the file again for every request.
def _parse_line(line: str, number: int) -> Decision:
    match = LINE.fullmatch(line) or LINE.fullmatch(line.translate(CURLY_QUOTES))
    named = {(known in FACTS, str(known)): known for known in JOINERS}
    action = match and named.get((bool(match["fact"]), (match["fact"] or match["action"]).lower()))
    if not match or not action or " ".join((match["joiner"] or "").lower().split()) != JOINERS[action]:
        raise ValueError(f'write {FORMS}, and then, if you like, by "WHO" on DATE because "WHY".')
    who, when, why = _unquoted(match["who"]), _checked_time(match["when"]), _unquoted(match["why"])
    name, other, undo, last = _unquoted(match["name"]), _unquoted(match["other"]), match["undo"], match["last"]
    return cleaned(Decision(action, name, other, who, when, why, bool(undo), number, bool(last)))


def cleaned(typed: Decision) -> Decision:
    """With its names and values as the vocabulary writes them. Raises ValueError."""
    other = written_value(typed.fact, typed.other) if typed.fact else clean_name(typed.other)
    decision = replace(typed, name=clean_name(typed.name), other=other if JOINERS[typed.action] else "")
    if not spelling_key(decision.name) or (JOINERS[decision.action] and not spelling_key(decision.other)):
        raise ValueError("a name is empty: it has no letter or digit.")
    if decision.other_is_name and decision.name == decision.other:
        raise ValueError(f'both names are "{decision.name}". Give two different ones.')
    return decision


def _checked_time(text: str | None) -> str:
    try:
        if text:
            datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text} is no date. Write it as 2026-03-01 or 2026-03-01T09:30:00Z.") from None
    return text or ""


def _quoted(text: str) -> str:
    return INVISIBLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def _unquoted(text: str | None) -> str:
    try:
        return str(json.loads(text, strict=False)) if text else ""
    except ValueError:
        raise ValueError(f"in {text}, write a backslash as \\\\.") from None


def _apply(found: dict[str, Decision], decision: Decision) -> Decision | None:
    """Keep the merge, rename or ignore that holds for each spelling. Returns an earlier one that is in the way."""
    key = spelling_key(decision.name)
    if decision.action == "split" and key in found and found[key].action == "merge":
        del found[key]
    if decision.action in ("split", "keep", *FACTS):
        return None
    earlier = found.setdefault(key, decision)
    return None if (earlier.action, earlier.other) == (decision.action, decision.other) else earlier


def _check(decisions: list[Decision], file: str) -> None:
    found: dict[str, Decision] = {}
    renames: dict[str, Decision] = {}
    for decision in decisions:
        if earlier := _apply(found, decision):
            raise conflict(file, decision, earlier)
        path = _path(found, decision.name)
        if len(path) > 1 and path[-1] is path[0]:
            raise cycle(file, path)
        if decision.action == "rename" and path:
            # The new name must be free: not given to another entry, and not itself merged or renamed.
            rivals = [renames.setdefault(decision.other, path[0]), *path]
            if rival := next((step for step in rivals if step is not path[0]), None):
                raise conflict(file, decision, rival)
    for decision in decisions:
        if decision.action == "keep":
            _check_apart(found, decision, file)


def _check_apart(found: dict[str, Decision], kept: Decision, file: str) -> None:
    first, second = _path(found, kept.name), _path(found, kept.other)
    ends = {first[-1].other if first else kept.name, second[-1].other if second else kept.other}
    if (first or second) and "" not in ends and len(set(map(spelling_key, ends))) == 1:
        raise conflict(file, kept, max(first + second, key=lambda step: step.line))


def _path(found: dict[str, Decision], name: str) -> list[Decision]:
    """The decisions that a name passes through. In a cycle, the last is the first again."""
    path: list[Decision] = []
    key = spelling_key(name)
    while step := found.get(key):
        path.append(step)
        if (len(path) > 1 and step is path[0]) or spelling_key(step.other) == key:  # "egg" to "eggs" ends here.
            break
        key = spelling_key(step.other)
    return path


def conflict(file: str, *decisions: Decision) -> LineError:
    """Blames the later of two lines."""
    earlier, later = sorted(decisions, key=lambda decision: decision.line)
    problem = f"`{later.statement}` conflicts with `{earlier.statement}` on line {earlier.line}. Undo one of them."
    return LineError(file, later.line, problem)


def cycle(file: str, steps: Iterable[Decision]) -> LineError:
    """Blames the line that closes the cycle."""
    *earlier, last = sorted(set(steps), key=lambda step: step.line)
    lines = " and ".join(f"`{step.statement}` on line {step.line}" for step in earlier)
    return LineError(file, last.line, f"`{last.statement}` makes a cycle with {lines}. Undo one of them.")
