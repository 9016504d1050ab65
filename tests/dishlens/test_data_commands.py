import json
from pathlib import Path

import pytest


def test_import_build_a_stop_by_the_gate_and_its_acceptance(cli, save_table, recipe_rows):
    imported = json.loads(cli("import", save_table(recipe_rows(range(20))), "--json").stdout)
    assert (imported["read"], imported["added"], imported["rejected"]) == (20, 20, {})
    good = json.loads(cli("build", "--json").stdout)
    assert (good["rows"], good["rejected"]) == (20, {})
    assert (Path(good["path"]) / "recipes.parquet").is_absolute()

    cli("import", save_table(recipe_rows(range(10))), "--replace")
    stop = cli("build", "--json", status=3)
    assert (stop.stdout, "20 rows became 10" in stop.stderr) == ("", True)
    status = json.loads(cli("status", "--json").stdout)
    assert status["dataset"]["path"] == good["path"]
    assert [check["name"] for check in status["stopped"]["checks"]] == ["rows of table/recipes"]
    assert json.loads(cli("accept", "--reason", "Halved on purpose", "--json").stdout)["rows"] == 10


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        (["import", "nowhere.csv"], 1, "Check the path"),
        (["import", "TABLE"], 1, "--column ingredients=NAME"),
        (["run", "TABLE"], 1, "--column ingredients=NAME"),
        (["import", "TABLE", "--column", "Zutaten"], 2, "FIELD=NAME"),
        (["build"], 1, "dishlens import"),
        (["report"], 1, "dishlens run"),
        (["run", "--models", "sam"], 2, "san-cosine"),
    ],
)
def test_a_mistake_gets_one_line_that_says_what_to_do(cli, tmp_path, arguments, status, advice):
    (table := tmp_path / "table.csv").write_text("Gericht,Zutaten\nToast,Brot\n")
    result = cli(*(table if argument == "TABLE" else argument for argument in arguments), status=status)
    [line] = result.stderr.splitlines()
    assert advice in line


def test_results_are_utf8_and_cannot_steer_a_terminal(cli, save_table, recipe_rows, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    table, source = save_table(recipe_rows([0])), "菜\x1b[2J\x9b"
    assert cli("import", table, "--source", source).stdout.startswith("菜\\u001b[2J\\u009b: read 1")
    assert json.loads(cli("import", table, "--source", source, "--json").stdout)["source"] == source


def test_the_shell_can_complete_commands(cli, monkeypatch):
    for name, value in {"_DISHLENS_COMPLETE": "complete_bash", "COMP_WORDS": "dishlens imp", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert cli().stdout.split() == ["import"]
