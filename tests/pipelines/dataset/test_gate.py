import re
import shutil

import pytest
from lxml import html

from pipelines import flow
from pipelines.dataset.gate import stage as gate
from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.splits import recorded_splits
from pipelines.dataset.stage import build_dataset
from pipelines.errors import DishlensError, GateError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.kinds import DatasetVersion
from pipelines.store.tables import read_table, write_table
from pipelines.upkeep.forget import forget
from pipelines.upkeep.garbage import collect_garbage
from pipelines.vocabulary.stage import build_vocabulary
from pipelines.vocabulary.word_files import decisions_path

OTHER_FOODS = "salmon shrimp crab squid clam mango papaya guava lychee okra yam taro mint dill sage cumin"


@pytest.fixture
def refresh(workspace, save_table):
    def run(rows, folder="table"):
        import_path(workspace, save_table(rows, folder), ImportOptions(replace=True))
        return flow.build(workspace)

    return run


@pytest.mark.parametrize(
    ("change", "check"),
    [
        (lambda other: {"id": other["id"]}, "recipes.id is unique"),
        (lambda other: {"split": "holdout"}, "recipes.split is known"),
        (lambda other: {"ingredient_vector": other["ingredient_vector"]}, "vectors"),
        (lambda other: {"photo": "photos/none.jpg"}, "photos"),
        (lambda other: {"photo": other["photo"]}, "no leak by photo"),
        (lambda other: {"group": other["group"]}, "no leak by group"),
        (
            lambda other: {"title": other["title"].upper(), "ingredient_lines": other["ingredient_lines"]},
            "no leak by text",
        ),
    ],
)
def test_a_damaged_version_is_stopped_and_its_row_is_named(workspace, save_table, recipe_rows, change, check):
    import_path(workspace, save_table(recipe_rows([0, 1], split="train") + recipe_rows([2], split="test")))
    candidate = build_dataset(workspace, build_vocabulary(workspace).key)
    rows = read_table(candidate.path / "recipes.parquet").to_pylist()
    rows[2].update(change(rows[0]))
    write_table(candidate.path / "recipes.parquet", rows, RecipeTable.schema)
    with pytest.raises(GateError, match=f"- {check}: .* rows fail: .*{rows[2]['id']}"):
        gate.publish(workspace, candidate.key)
    page = gate.page_path(workspace, candidate.key).read_text()
    assert check in page and "unexpected values found" in page
    assert not [row for row in rows if row["id"] in page or row["photo"] in page]
    with pytest.raises(GateError, match="cannot be accepted"):
        gate.accept(workspace, None, "I insist")
    assert DatasetVersion.history(workspace) == []
    assert recorded_splits(workspace) == {}


def test_a_missing_column_or_row_is_stopped(workspace, save_table, recipe_rows):
    import_path(workspace, save_table(recipe_rows(range(3))))
    candidate = build_dataset(workspace, build_vocabulary(workspace).key)
    rows = read_table(path := candidate.path / "recipes.parquet").to_pylist()
    write_table(path, rows[1:], RecipeTable.schema)
    with pytest.raises(GateError, match="rows accounted for: 3 read, 2 kept, 0 rejected"):
        gate.publish(workspace, candidate.key)
    write_table(path, rows, RecipeTable.schema.remove(RecipeTable.schema.get_field_index("title")))
    with pytest.raises(GateError, match="schema of recipes: it lacks `title`"):
        gate.publish(workspace, candidate.key)


def test_only_a_version_from_before_an_upgrade_may_lack_a_newer_column(workspace, save_table, recipe_rows, monkeypatch):
    import_path(workspace, save_table(recipe_rows(range(3))))
    candidate = build_dataset(workspace, build_vocabulary(workspace).key)
    table, schema = RecipeTable(candidate), RecipeTable.schema
    write_table(table.path, list(table.rows()), schema.remove(schema.get_field_index("cuisine")))
    with pytest.raises(GateError, match="schema of recipes: it lacks `cuisine`"):
        gate.publish(workspace, candidate.key)
    monkeypatch.setattr("pipelines.dataset.gate.suite.REVISION", candidate.manifest["revision"] + 1)
    assert list(RecipeTable(gate.publish(workspace, candidate.key)).cuisine) == [None] * 3


def test_a_photo_damaged_after_the_pass_is_noticed(workspace, refresh, recipe_rows):
    refresh(recipe_rows(range(3)))
    next((workspace.root / "photos").rglob("*.jpg")).write_bytes(b"rot")
    with pytest.raises(GateError, match=r"photos: .* 1 of 3 rows"):
        flow.build(workspace)
    assert refresh(recipe_rows(range(3))).summary["rows"] == 3
    assert gate.stopped(workspace) is None


def test_too_many_faults_stop_a_version_but_rows_without_photos_do_not(refresh, recipe_rows):
    without = recipe_rows(range(1, 5), image=None) + recipe_rows(range(5, 9), image="gone.jpg")
    assert refresh(recipe_rows([0]) + without).summary["rows"] == 1
    with pytest.raises(GateError, match=r"share of rejects: .*8 no_ingredients.*recipes.jsonl line 2"):
        refresh(recipe_rows([0]) + recipe_rows(range(1, 9), ingredients=[]))


def test_a_source_without_photos_neither_stops_another_nor_hides_its_faults(refresh, recipe_rows):
    empty = recipe_rows(range(10, 15), image=None, ingredients=[])
    nameless = recipe_rows(range(15, 40), image=None, ingredients=["2 cups"])
    refresh(empty + nameless + recipe_rows(range(40, 50), image=None), "words")
    assert refresh(recipe_rows(range(3))).summary["rows"] == 3
    with pytest.raises(GateError, match=r"share of rejects: .*6 no_ingredients"):
        refresh(recipe_rows(range(3)) + recipe_rows(range(3, 9), ingredients=[]))


@pytest.mark.parametrize(
    ("later", "check"),
    [
        (lambda rows: rows(range(30)), "rows of table/recipes: 60 rows became 30"),
        (lambda rows: rows(range(60), ingredients=["1 egg"]), "ingredient count of table/recipes"),
        (lambda rows: rows(range(60), foods=OTHER_FOODS), "ingredient drift of table/recipes"),
        (lambda rows: rows(range(60), foods=OTHER_FOODS), "vocabulary churn"),
    ],
)
def test_a_bad_refresh_leaves_the_last_version_in_place(workspace, refresh, recipe_rows, later, check):
    good = refresh(recipe_rows(range(60)))
    with pytest.raises(GateError, match=check):
        refresh(later(recipe_rows))
    assert DatasetVersion.require(workspace) == good


def test_lost_coverage_is_stopped(workspace, refresh, recipe_rows):
    (workspace.root / "dishlens.toml").write_text("[vocabulary]\nmax_size = 20\n")
    refresh(recipe_rows(range(10)))
    with pytest.raises(GateError, match="coverage of table/recipes"):
        refresh(recipe_rows(range(100, 160), foods=OTHER_FOODS, image=None), "other")


def test_growth_and_a_new_source_pass(refresh, recipe_rows):
    refresh(recipe_rows(range(6)))
    refresh(recipe_rows(range(2, 80)))
    assert refresh(recipe_rows(range(100, 160), foods=OTHER_FOODS), "other").summary["rows"] == 138


def test_an_operator_can_accept_a_version_with_a_reason(workspace, refresh, recipe_rows):
    refresh(recipe_rows(range(20)))
    with pytest.raises(DishlensError, match="has stopped no version"):
        gate.accept(workspace, None, "why not")
    with pytest.raises(GateError, match="dishlens accept"):
        refresh(recipe_rows(range(8)))
    accepted = gate.accept(workspace, None, "The site dropped its desserts.")
    assert accepted.summary["rows"] == 8
    assert flow.build(workspace) == DatasetVersion.require(workspace) == accepted
    assert gate.read_verdict(workspace, accepted.key)["accepted"][0]["reason"] == "The site dropped its desserts."


def test_an_acceptance_does_not_let_the_version_replace_a_later_one(workspace, refresh, recipe_rows):
    refresh(recipe_rows(range(20)))
    with pytest.raises(GateError):
        refresh(recipe_rows(range(8)))
    gate.accept(workspace, None, "The site dropped its desserts.")
    grown = refresh(recipe_rows(range(40)))
    with pytest.raises(GateError, match="40 rows became 8"):
        refresh(recipe_rows(range(8)))
    assert DatasetVersion.require(workspace) == grown
    assert gate.accept(workspace, None, "And again.").summary["rows"] == 8


def test_only_a_stored_version_can_be_accepted(workspace, refresh, recipe_rows):
    refresh(recipe_rows(range(20)))
    with pytest.raises(GateError):
        refresh(recipe_rows(range(8)))
    with pytest.raises(DishlensError, match="has stopped no version"):
        gate.accept(workspace, "../workspace", "It is fine.")
    shutil.rmtree(workspace.root / "candidates")
    with pytest.raises(DishlensError, match="no longer stored"):
        gate.accept(workspace, None, "It is fine.")
    assert gate.stopped(workspace)["accepted"] == []


def test_status_shows_a_stopped_version_beside_a_curators_mistake(workspace, refresh, recipe_rows, cli):
    refresh(recipe_rows(range(20)))
    with pytest.raises(GateError):
        refresh(recipe_rows(range(8)))
    (decisions := decisions_path(workspace)).parent.mkdir(exist_ok=True)
    decisions.write_text("marge leek into onion\n")
    shown = cli("status", status=1)
    assert "20 rows became 8" in shown.stdout and "dishlens accept" in shown.stdout
    assert decisions.name in shown.stderr


def test_a_stopped_version_no_longer_shows_once_the_source_recovers(workspace, refresh, recipe_rows):
    good = refresh(recipe_rows(range(20)))
    with pytest.raises(GateError):
        refresh(recipe_rows(range(8)))
    shutil.rmtree(workspace.root / "cache")
    assert refresh(recipe_rows(range(20))) == good
    assert gate.stopped(workspace) is None


def test_a_stopped_version_has_a_page_that_goes_with_it(workspace, save_table, recipe_rows, caplog):
    def refresh(rows):
        import_path(workspace, save_table(rows), ImportOptions("<i>$x", replace=True))
        return flow.build(workspace)

    good = refresh(recipe_rows(range(60)))
    with pytest.raises(GateError) as stop:
        refresh(recipe_rows(range(30), foods=OTHER_FOODS))
    path = gate.page_path(workspace, gate.stopped(workspace)["key"])
    assert str(path) in str(stop.value)
    page = html.fromstring(path.read_text())
    assert "rows of <i>$x: 60 rows became 30" in page.text_content()
    assert page.xpath("//script | //@src | //@href") == ["data:,"]
    assert any(food in str(stop.value) for food in OTHER_FOODS.split())
    assert not set(OTHER_FOODS.split()) & set(re.findall(r"\w+", page.text_content()))
    assert not [record for record in caplog.records if record.levelname == "ERROR"]

    accepted = gate.accept(workspace, None, "A new menu.")
    collect_garbage(workspace, delete=True)
    assert path.exists() and not gate.page_path(workspace, good.key).exists()
    forget(workspace, "<i>$x", flow.build, is_source=True)
    assert not list(workspace.root.glob(f"verdicts/{accepted.key}*"))
