import csv
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook

from ingredient_normalization.curation.review import Doubt, Proposal
from pipelines.errors import DishlensError, UsageError
from pipelines.vocabulary.curation import spreadsheet
from pipelines.vocabulary.curation.spreadsheet import export_queue, import_answers
from pipelines.vocabulary.curation.view import open_view
from pipelines.vocabulary.word_files import decisions_path, read_decisions
from tests.pantry import statements

TRICKY_NAMES = ["007", "1/2", "mar 5", "1e5", "true", "+ salt", "-x", "'nduja", "na", "生抽", "crème fraîche", "a, b"]
TRICKY_LINES = ["=1+1", "@SUM(A1)", " +1", "\t-1", "x;=1+1", "x\n=1+1", "＝1", "bell\x07"]


def cells_of(path, delimiter=","):
    if path.suffix == ".xlsx":
        return [list(row) for row in load_workbook(path).active.values]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def fill_in(path, answers):
    if path.suffix == ".xlsx":
        workbook = load_workbook(path)
        for number, answer in enumerate(answers, start=2):
            workbook.active.cell(number, 1, answer)
        workbook.save(path)
        return
    header, *rows = cells_of(path)
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *([answer, *row[1:]] for answer, row in zip(answers, rows, strict=True))])


def tricky_export(path):
    doubts = [Doubt(name, 1, "=why", [line]) for name in TRICKY_NAMES for line in TRICKY_LINES]
    export_queue(SimpleNamespace(queue=[Proposal("3-4", 1, [], doubts)]), path)
    return doubts


@pytest.mark.parametrize("name", ["queue.csv", "queue.xlsx"])
def test_the_queue_goes_out_and_its_answers_come_back(workspace, tmp_path, name):
    path = tmp_path / name
    assert export_queue(open_view(workspace), path) == 3
    fill_in(path, [" Accept", "", "no"])
    with pytest.raises(DishlensError, match="not imported"):
        export_queue(open_view(workspace), path)
    assert import_answers(workspace, path, "Bo", "the March sheet")[0] == 2
    assert statements(workspace) == ['merge "zorvik honey" into "honey"', 'keep "tarnok vinegar" apart from "vinegar"']
    assert {(decision.who, decision.why) for decision in read_decisions(workspace)} == {("Bo", "the March sheet")}
    assert import_answers(workspace, path, "Bo") == (2, [])
    assert export_queue(open_view(workspace), path) == 1


@pytest.mark.parametrize("name", ["queue.csv", "queue.xlsx"])
def test_names_come_back_as_they_left(workspace, tmp_path, name, monkeypatch):
    doubts = tricky_export(tmp_path / name)
    fill_in(tmp_path / name, ["accept"] * len(doubts))
    monkeypatch.setattr(spreadsheet, "decide", lambda workspace, decisions, places: decisions)
    _, decisions = import_answers(workspace, tmp_path / name, "Bo")
    assert [(decision.name, decision.other) for decision in decisions] == [(doubt.name, "3-4") for doubt in doubts]


def test_no_csv_cell_reads_as_a_formula_number_or_date(tmp_path):
    tricky_export(path := tmp_path / "queue.csv")
    for delimiter in ",;":
        cells = [cell for row in cells_of(path, delimiter) for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] == []
    assert {"'007", "'1/2", "'mar 5", "'1e5", "'true", "生抽"} <= {row[1] for row in cells_of(path)}


def test_every_workbook_cell_but_the_count_is_text(tmp_path):
    tricky_export(path := tmp_path / "queue.xlsx")
    cells = [cell for row in load_workbook(path).active.iter_rows() for cell in row if cell.value and cell.column != 4]
    assert "=1+1" in [cell.value for cell in cells]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}


def test_a_mistake_names_its_row_and_applies_nothing(workspace, tmp_path):
    path = tmp_path / "queue.csv"
    for row, message in [
        ("acept,quillan honey,honey", 'row 3: "acept" is no decision'),
        ("accept,quillan hony,honey", 'row 3: .*Did you mean "quillan honey"'),
        ("accept,quillan honey,", "row 3: Its `into` is missing"),
        ("accept,??,honey", "row 3: Letters of its names were lost"),
        ("accept,quillan honey,honey,x,y", "row 3: It cannot be read"),
        ("reject,zorvik honey,honey", "row 3: .*conflicts with .* in queue.csv, row 2"),
    ]:
        path.write_text(f"decision,name,into\naccept,zorvik honey,honey\n{row}\n")
        with pytest.raises(DishlensError, match=message):
            import_answers(workspace, path, "Bo")
    assert not decisions_path(workspace).exists()


def test_a_sheet_as_a_chinese_excel_saves_it(workspace, tmp_path):
    path = tmp_path / "queue.csv"
    path.write_text(
        "Why;Name;Into;Decision\r\n这两种在我们的菜谱里不是同一种东西;番茄;西红柿;否\r\n", encoding="gb18030"
    )
    import_answers(workspace, path, "Bo")
    assert statements(workspace) == ['keep "番茄" apart from "西红柿"']


def test_an_export_spares_other_files(workspace, tmp_path):
    (path := tmp_path / "recipes.csv").write_text("title,ingredients\nTea,water\n")
    with pytest.raises(DishlensError, match="another name"):
        export_queue(open_view(workspace), path)
    with pytest.raises(UsageError, match=r"\.csv or \.xlsx"):
        export_queue(open_view(workspace), tmp_path / "queue.ods")


def test_a_sheet_sets_facts(workspace, tmp_path):
    path = tmp_path / "queue.csv"
    rows = ["kind,zorvik honey,honey,,none,no", ',番茄,,tomato,"celery, Mustard",']
    path.write_text("\n".join(["decision,name,into,english,allergens,meat", *rows]), encoding="utf-8")
    import_answers(workspace, path, "Bo")
    assert open_view(workspace).overrides.stated_facts() == {
        "zorvik honey": {"parent": "honey", "allergens": (), "meat": False},
        "西红柿": {"english": "tomato", "allergens": ("celery", "mustard")},
    }
    assert import_answers(workspace, path, "Bo") == (5, [])
