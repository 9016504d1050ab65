"""The review queue as a spreadsheet: a row for each doubtful name, and a column for the curator's answer."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ingredient_normalization.curation.decisions import Action, Decision
from ingredient_normalization.curation.review import Proposal
from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.tables import Columns, TableRow, read_rows
from pipelines.store.files import replacing
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.deciding import decide, holds
from pipelines.vocabulary.curation.journal import DecisionsRefused
from pipelines.vocabulary.curation.view import CurationView

# Each column, with its width in a workbook.
WIDTHS = {"decision": 12, "name": 32, "into": 26, "recipes": 10, "reason": 40, "examples": 70, "why": 30}
WIDTHS["suggested"] = 12
# A cell of one of these sets that fact of the row's name.
FACT_COLUMNS: tuple[Action, ...] = ("english", "allergens", "meat")
WIDTHS |= dict.fromkeys(FACT_COLUMNS, 16)
COLUMNS = Columns(
    {field: [field] for field in ("decision", "name", "into", "why", *FACT_COLUMNS)},
    required="decision",
    advice="Start from a sheet that `dishlens vocab review --export` wrote.",
)
ANSWERS: dict[str, Action] = {
    **dict.fromkeys(("accept", "merge", "yes", "y", "true", "是"), "merge"),
    **dict.fromkeys(("reject", "keep apart", "keep", "no", "n", "false", "否"), "keep"),
    **dict.fromkeys(("kind", "kind of", "is a kind of", "parent", "属于"), "parent"),
    **dict.fromkeys(("ignore", "not an ingredient"), "ignore"),
}
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
FORMULA_START = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])""")
# Excel turns "007", "1/2", "mar 5" and "true" into numbers, dates and booleans.
CONVERTIBLE = re.compile(r"\d|^(?:true|false)$")

Cells = Sequence[str | int]


def export_queue(view: CurationView, path: Path, language: str | None = None) -> int:
    """Write the open proposals as CSV or xlsx, and count the rows."""
    write = {".csv": _write_csv, ".xlsx": _write_workbook}.get(path.suffix.lower())
    if write is None:
        raise UsageError(f"Cannot tell which format {path} should have. End its name in .csv or .xlsx.")
    _require_replaceable(view, path)
    rows = list(_rows([proposal for proposal in view.queue if language in (None, proposal.language)]))
    with replacing(path) as aside:
        write(aside, rows)
    return len(rows)


def import_answers(
    workspace: Workspace, path: Path, who: str, why: str = "", encoding: str | None = None
) -> tuple[int, list[Decision]]:
    """Apply all of a sheet's answers or none. Returns how many it has, and those that were new."""
    answers = _read_answers(path, encoding)
    decisions = [replace(decision, who=who, why=decision.why or why) for _, decision in answers]
    return len(answers), decide(workspace, decisions, [place for place, _ in answers])


def _rows(queue: Sequence[Proposal]) -> Iterator[Cells]:
    for proposal in queue:
        for doubt in proposal.doubts:
            examples = UNPRINTABLE.sub(" ", " | ".join(doubt.examples))
            suggested, facts = "kind" if proposal.answer == "parent" else "merge", [""] * len(FACT_COLUMNS)
            yield "", doubt.name, proposal.into, doubt.recipes, doubt.reason, examples, "", suggested, *facts


def _write_csv(path: Path, rows: list[Cells]) -> None:
    """A leading apostrophe keeps a cell text. The byte order mark makes Excel read the file as UTF-8."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(WIDTHS)
        for answer, name, into, *rest in rows:
            names = (f"'{cell}" if CONVERTIBLE.search(str(cell)) else cell for cell in (name, into))
            writer.writerow(FORMULA_START.sub("'", str(cell)) for cell in (answer, *names, *rest))


def _write_workbook(path: Path, rows: list[Cells]) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook()
    sheet = workbook.active
    sheet.title, sheet.freeze_panes = "Review", "C2"
    for number, cells in enumerate([list(WIDTHS), *rows], start=1):
        for column, value in enumerate(cells, start=1):
            cell = sheet.cell(number, column, None if value == "" else value)
            if isinstance(value, str):  # Else openpyxl stores "=1+1" as a formula, and Excel makes it one on an edit.
                cell.data_type, cell.number_format = "s", "@"
    for cell, width in zip(sheet[1], WIDTHS.values(), strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    choices = DataValidation(type="list", formula1='"merge,kind,reject,ignore"', allow_blank=True)
    choices.add(f"A2:A{len(rows) + 2}")
    sheet.add_data_validation(choices)
    sheet.auto_filter.ref = sheet.dimensions
    workbook.save(path)


def _require_replaceable(view: CurationView, path: Path) -> None:
    """An export replaces only an earlier export whose answers, if it has any, are all in force."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        is_imported = all(holds(view, decision) for _, decision in _read_answers(path, None))
    except DishlensError:
        is_imported = False
    if not is_imported:
        raise DishlensError(f"{path} holds work that is not imported. Import it, or export under another name.")


def _read_answers(path: Path, encoding: str | None) -> list[tuple[str, Decision]]:
    answers, problems = [], []
    for row in read_rows(path, COLUMNS, encoding):
        place = f"{path.name}, {row.place}"
        try:
            answers += [(place, decision) for decision in _answers(row)]
        except ValueError as error:
            problems.append((place, str(error)))
    if problems:
        raise DecisionsRefused(problems)
    return answers


def _answers(row: TableRow) -> list[Decision]:
    if row.problem:
        raise ValueError(f"It cannot be read: {row.problem}.")
    answer, name, into, why = (_text(row.cells.get(field)) for field in ("decision", "name", "into", "why"))
    values = {fact: value for fact in FACT_COLUMNS if (value := _text(row.cells.get(fact)))}
    if answer:
        action = ANSWERS.get(answer.casefold())
        if action is None:
            raise ValueError(f'"{answer}" is no decision. Write merge, kind, reject or ignore, or leave it empty.')
        if action in ("merge", "ignore") and values:
            raise ValueError(f"A name that is merged or ignored has no `{next(iter(values))}` of its own.")
        if not into and action != "ignore":
            raise ValueError("Its `into` is missing.")
        values = {action: "" if action == "ignore" else into, **values}
    if values and not name:
        raise ValueError("Its `name` is missing.")
    if values and ("?" in name + into or "\ufffd" in name + into):
        raise ValueError("Letters of its names were lost in saving. Save the sheet as xlsx, or as CSV UTF-8.")
    return [Decision(action, name, other, why=why) for action, other in values.items()]


def _text(cell: Any) -> str:
    """Without the apostrophe that an export put before it. The one of "'nduja" stays."""
    text = "" if cell is None else str(cell).strip()
    bare = text.removeprefix("'")
    return bare if CONVERTIBLE.search(bare) or FORMULA_START.match(bare) else text
