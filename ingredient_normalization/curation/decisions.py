"""The curator's decisions: one readable line each, checked against each other.

    merge "spring garlic" into "green garlic" by "Ann" on 2026-03-01T09:30:00Z because "the same plant"
    split "prawn"
    rename "green onion" to "scallion"
    ignore "toothpick"
    keep "beet" apart from "beef"
    undo split "prawn" by "Bo" on 2026-03-02

Who, when and why may be left out. The file only grows: an `undo` line cancels the decision that it repeats.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from ingredient_normalization.errors import LineError
from ingredient_normalization.words.cleaning import clean_name
from ingredient_normalization.words.spelling import spelling_key

FILE_NAME = "decisions.txt"

Action = Literal["merge", "split", "rename", "ignore", "keep"]

# The words before each action's second name.
JOINERS: dict[Action, str] = {"merge": "into", "split": "", "rename": "to", "ignore": "", "keep": "apart from"}
QUOTED = r'"(?:[^"\\]|\\.)*"'
LINE = re.compile(
    rf"""(?P<undo>undo\s+)?(?P<action>\w+)\s+(?P<name>{QUOTED})
    (?:\s+(?P<joiner>into|to|apart\s+from)\s+(?P<other>{QUOTED}))?
    (?:\s+by\s+(?P<who>{QUOTED}))?(?:\s+on\s+(?P<when>[^\s\#]+))?(?:\s+because\s+(?P<why>{QUOTED}))?\s*(?:\#.*)?""",
    re.VERBOSE | re.IGNORECASE,
)
CURLY_QUOTES = str.maketrans("“”", '""')
LINE_END = re.compile(r"\r\n|\r|\n")
INVISIBLE = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
FORMS = 'merge "A" into "B", split "A", rename "A" to "B", ignore "A" or keep "A" apart from "B"'


@dataclass(frozen=True)
class Decision:
    """One line. `other` is the second name of merge, rename and keep. `line` is 0 until it is read from a file."""

    action: Action
    name: str
    other: str = ""
    who: str = ""
    when: str = ""
    why: str = ""
    undo: bool = False
    line: int = 0

    @property
    def statement(self) -> str:
        """What is decided, without who, when and why."""
        second = f" {JOINERS[self.action]} {_quoted(self.other)}" if JOINERS[self.action] else ""
        return f"{'undo ' if self.undo else ''}{self.action} {_quoted(self.name)}{second}"

    def __str__(self) -> str:
        """The line for the file."""
        who = f" by {_quoted(self.who)}" if self.who else ""
        when = f" on {self.when}" if self.when else ""
        why = f" because {_quoted(self.why)}" if self.why else ""
        return f"{self.statement}{who}{when}{why}"

    def decides_the_same_as(self, other: "Decision") -> bool:
        mine, theirs = (self.name, self.other), (other.name, other.other)
        return self.action == other.action and (mine == theirs or (self.action == "keep" and mine == theirs[::-1]))


def parse_decisions(text: str, file: str = FILE_NAME) -> list[Decision]:
    """The decisions in force, oldest first. Raises LineError for a mistake, a conflict or a cycle.

    To check a new decision, parse the file's text with `str(decision)` added as its last line.
    """
    in_force: list[Decision] = []
    for decision in read_history(text, file):
        if not decision.undo:
            in_force.append(decision)
        elif any(map(decision.decides_the_same_as, in_force)):
            in_force = [earlier for earlier in in_force if not decision.decides_the_same_as(earlier)]
        else:
            undone = replace(decision, undo=False).statement
            raise LineError(file, decision.line, f"there is no `{undone}` in force above it to undo.")
    _check(in_force, file)
    return in_force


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


def _parse_line(line: str, number: int) -> Decision:
    match = LINE.fullmatch(line) or LINE.fullmatch(line.translate(CURLY_QUOTES))
    action = next((known for known in JOINERS if match and match["action"].lower() == known), None)
    if not match or not action or " ".join((match["joiner"] or "").lower().split()) != JOINERS[action]:
        raise ValueError(f'write {FORMS}, and then, if you like, by "WHO" on DATE because "WHY".')
    name, other = clean_name(_unquoted(match["name"])), clean_name(_unquoted(match["other"]))
    if not spelling_key(name) or (JOINERS[action] and not spelling_key(other)):
        raise ValueError("a name is empty.")
    if name == other:
        raise ValueError(f'both names are "{name}".')
    who, when, why = _unquoted(match["who"]), _checked_time(match["when"]), _unquoted(match["why"])
    return Decision(action, name, other, who, when, why, undo=bool(match["undo"]), line=number)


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


def effective_decisions(decisions: Iterable[Decision]) -> dict[str, Decision]:
    """The merge, rename or ignore that holds for each name, by its spelling key. A later split lifts a merge."""
    found: dict[str, Decision] = {}
    for decision in decisions:
        _apply(found, decision)
    return found


def _apply(found: dict[str, Decision], decision: Decision) -> Decision | None:
    """Returns the earlier decision that stands in the way, if any."""
    key = spelling_key(decision.name)
    if decision.action == "split" and key in found and found[key].action == "merge":
        del found[key]
    if decision.action in ("split", "keep"):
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
