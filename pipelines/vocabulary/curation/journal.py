"""Add lines to the decisions file. Writers take turns, and each checks the whole file before it changes it."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from ingredient_normalization.curation.decisions import (
    FORMS,
    Decision,
    cleaned,
    parse_decisions,
    read_history,
    undone_by,
)
from ingredient_normalization.errors import LineError
from pipelines.errors import DishlensError
from pipelines.store.files import FORMAT_VERSION, replacing
from pipelines.store.workspace import Workspace
from pipelines.text import read_text
from pipelines.vocabulary.word_files import decisions_path, explaining_mistakes

HEADER = f"# Decisions on the dishlens vocabulary (format {FORMAT_VERSION}), one a line:\n# {FORMS}.\n"
ADVICE_FOR_EDITORS = " Undo one of them."


class DecisionsRefused(DishlensError):
    """Why new decisions cannot be taken. Each problem comes with its place, such as "row 7", if it has one."""

    SHOWN = 10

    def __init__(self, problems: Sequence[tuple[str, str]]) -> None:
        lines = [f"{place}: {problem}" if place else problem for place, problem in problems[: self.SHOWN]]
        if len(problems) > self.SHOWN:
            lines.append(f"And {len(problems) - self.SHOWN:,} more.")
        self.problems = [problem for _, problem in problems]
        super().__init__((" " if len(lines) == 1 else "\n").join([*lines, "Nothing was changed."]))


def as_written(typed: Decision) -> Decision:
    """With its names and values as the file has them."""
    try:
        return cleaned(typed)
    except ValueError as error:
        raise DishlensError(f"In `{typed.statement}`, {error}") from error


class Journal:
    """The decisions file as it stood when it was read."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._path = decisions_path(workspace)
        text = read_text(self._path) if self._path.exists() else HEADER
        self._text = text if text.endswith("\n") or not text else f"{text}\n"

    def history(self) -> list[Decision]:
        """Every line, unchecked, so that an undo can end a conflict."""
        with explaining_mistakes(self._workspace):
            return read_history(self._text)

    def standing(self) -> list[Decision]:
        """The decisions that are not undone, oldest first."""
        undone = undone_by(history := self.history())
        return [decision for decision in history if not decision.undo and decision not in undone]

    def append(
        self, new: Sequence[Decision], check: Callable[[list[Decision]], object], places: Sequence[str] = ()
    ) -> list[Decision]:
        """Add all of `new` or none, and return them with their times and lines.

        `check` gets the decisions that would then stand, and may raise LineError.
        """
        if not new:
            return []
        now, first = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), self._text.count("\n") + 1
        added = [replace(decision, when=now, line=line) for line, decision in enumerate(new, start=first)]
        text = self._text + "".join(f"{decision}\n" for decision in added)
        try:
            check(parse_decisions(text))
        except LineError as mistake:
            raise self._refusal(mistake, first, dict(enumerate(places, start=first))) from mistake
        self._write(text)
        self._text = text
        return added

    def _refusal(self, mistake: LineError, first: int, places: dict[int, str]) -> DecisionsRefused:
        """The new lines never reach the file, so the message must not send anyone to look for them there."""
        if mistake.line < first:
            problem = f"With that, line {mistake.line} of {self._path.name} could not stand: {mistake.problem}"
            return DecisionsRefused([("", problem)])
        authors = {decision.line: f", by {decision.who}" for decision in self.history() if decision.who}

        def location(match: re.Match[str]) -> str:
            line = int(match[1])
            if line < first:
                return f"` on line {line} of {self._path.name}{authors.get(line, '')}"
            return f"` in {places.get(line) or 'it too'}"

        problem = re.sub(r"` on line (\d+)", location, mistake.problem.removesuffix(ADVICE_FOR_EDITORS))
        advice = " To decide otherwise, undo that first." if self._path.name in problem else ""
        return DecisionsRefused([(places.get(mistake.line, ""), problem + advice)])

    def _write(self, text: str) -> None:
        """The file may be a link into a git checkout, so the link, the line ends and the permissions stay."""
        path = self._path.resolve()
        with replacing(path) as aside:
            newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
            aside.write_text(text, encoding="utf-8", newline=newline)
            if path.exists():
                shutil.copymode(path, aside)


class Draft(Journal):
    """Checks new lines as the file would, and writes none."""

    def _write(self, text: str) -> None:
        return


@contextmanager
def writing(workspace: Workspace) -> Iterator[Journal]:
    with workspace.lock("decisions"):
        yield Journal(workspace)
