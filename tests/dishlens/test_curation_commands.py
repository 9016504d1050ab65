import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.vocabulary.word_files import read_decisions
from tests.pantry import RECIPES, add_recipes, statements, stock


@pytest.fixture
def pantry(workspace, tmp_path_factory):
    return stock(workspace, tmp_path_factory)


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_merge_shows_at_once_then_in_the_diff_and_is_undone(pantry, cli):
    why = 'both are "alliums"\nignore "salt"'
    [merged] = objects(cli("vocab", "merge", "Shallots", "onion", "--who", "Ann", "--why", why, "--json"))
    assert [(d["line"], d["who"], d["why"]) for d in merged["recorded"]] == [(3, "Ann", why)]
    assert [decision.why for decision in read_decisions(pantry)] == [why]
    assert objects(cli("normalize", stdin="shallot"))[0]["names"] == ["onion"]
    listed = {entry["name"]: entry["recipes"] for entry in objects(cli("vocab", "list", "--json"))}
    assert (listed["onion"], "shallot" in listed) == (4, False)
    [shown] = objects(cli("vocab", "show", "shallot", "--json"))
    assert (shown["name"], shown["recipes"], len(shown["decisions"])) == ("onion", 4, 1)
    assert '1  merged "shallot" into "onion"' in cli("vocab", "diff").stdout
    assert 'undo merge "shallots" into "onion"' in cli("vocab", "undo").stdout
    assert cli("vocab", "show", "shallot").stdout.startswith("shallot\n")


def test_commands_at_once_lose_no_decision(pantry, cli):
    commands = [
        ("split", "aubergine"),
        ("rename", "egg", "hen fruit"),
        ("ignore", "salt"),
        ("keep-apart", "番茄", "西红柿"),
    ]
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda command: cli("vocab", *command), commands))
    assert sorted(statements(pantry)) == [
        'ignore "salt"',
        'keep "番茄" apart from "西红柿"',
        'rename "egg" to "hen fruit"',
        'split "aubergine"',
    ]


def test_review_builds_a_first_vocabulary_and_works_through_a_sheet(workspace, cli, tmp_path):
    add_recipes(workspace, RECIPES)
    assert [(p["into"], p["recipes"]) for p in objects(cli("vocab", "review", "--json"))] == [
        ("honey", 5),
        ("vinegar", 2),
    ]
    sheet = tmp_path / "queue.csv"
    assert objects(cli("vocab", "review", "--export", sheet, "--json")) == [{"path": str(sheet), "rows": 3}]
    sheet.write_bytes(sheet.read_bytes().replace(b"\n,tarnok", b"\naccept,tarnok"))
    cli("vocab", "review", "--import", sheet)
    left = cli("vocab", "review").stdout
    assert "zorvik honey" in left
    assert "vinegar" not in left


def test_mistakes_are_explained(pantry, cli):
    assert 'Did you mean "honey"' in cli("vocab", "merge", "honei", "salt", status=1).stderr
    assert "no decision to undo" in cli("vocab", "undo", status=1).stderr
    assert "not both" in cli("vocab", "review", "--export", "a.csv", "--import", "b.csv", status=2).stderr


def test_facts_are_set_and_undone(pantry, cli):
    cli("vocab", "set", "flurble", "--parent", "onions", "--allergens", "sesame,milk")
    assert 'undo set allergens of "flurble" to "milk, sesame"' in cli("vocab", "undo").stdout
    assert statements(pantry) == ['set parent of "flurble" to "onion"']
    assert "--parent" in cli("vocab", "set", "flurble", status=2).stderr
