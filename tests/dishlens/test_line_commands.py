import json

import pytest

import dishlens
from pipelines.vocabulary.word_files import decisions_path


def test_parse_needs_no_built_vocabulary_and_answers_each_line(cli, workspace):
    lines = ["2-3 oz butter or olive oil", "", "半斤土豆", "1 zorblat"]
    answers = [json.loads(row) for row in cli("parse", stdin="\r\n".join(lines)).stdout.splitlines()]
    assert [answer.pop("line").strip() for answer in answers] == lines
    butter, blank, potato, unknown = answers
    oil = {"name": "olive oil", "allergens": [], "meat": False, "english": None}
    assert butter == {
        "quantity": 2,
        "quantity_max": 3,
        "unit": "ounce",
        "grams": 56.699,
        "foods": [{"name": "butter", "allergens": ["milk"], "meat": False, "english": None, "alternatives": [oil]}],
    }
    assert blank == {"quantity": None, "quantity_max": None, "unit": None, "grams": None, "foods": []}
    assert (potato["grams"], potato["foods"][0]["english"]) == (250, "potato")
    assert (unknown["foods"][0]["allergens"], unknown["foods"][0]["meat"]) == (None, None)
    assert dishlens.parse(lines[0], workspace=workspace.root) == {"line": lines[0], **butter}


def test_the_python_calls_take_one_line_or_many_and_follow_decisions(workspace):
    assert dishlens.normalize("2 leeks, sliced", workspace=workspace.root) == ["leek"]
    decisions_path(workspace).parent.mkdir()
    decisions_path(workspace).write_text('merge "leek" into "onion"\n')
    assert dishlens.normalize(iter(["2 leeks, sliced", "foil"]), workspace=workspace.root) == [["onion"], []]
    [leek] = dishlens.parse(["2 leeks"], workspace=workspace.root)
    assert (leek["quantity"], leek["foods"][0]["name"]) == (2, "onion")


@pytest.mark.parametrize("given", [None, b"2 eggs", ["2 eggs", float("nan")]])
def test_what_is_not_text_is_refused(workspace, given):
    with pytest.raises(dishlens.DishlensError, match="must be text"):
        dishlens.parse(given, workspace=workspace.root)
