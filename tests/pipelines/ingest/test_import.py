import io
import json
import logging
import shutil

import pandas as pd
import pytest

from pipelines.errors import DishlensError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store import raw


def stored(workspace):
    with raw.snapshot(workspace) as snapshot:
        return {recipe.key: recipe for recipe in snapshot.recipes()}


def test_importing_twice_adds_nothing_even_after_a_move_and_a_reordering(workspace, save_table, recipe_rows, tmp_path):
    rows = [{**row, "id": None, "image": None} for row in recipe_rows(range(5))]
    assert import_path(workspace, save_table(rows)).as_json()["added"] == 5
    again = import_path(workspace, save_table(rows[::-1], "elsewhere/table")).as_json()
    assert (again["source"], again["read"], again["added"], again["unchanged"]) == ("table/recipes", 5, 0, 5)


def test_recipes_of_one_page_keep_their_keys_after_a_reordering(workspace, save_table, recipe_rows):
    rows = [{**row, "id": None} for row in recipe_rows(range(3), image=None, url="https://cook.test/menu")]
    import_path(workspace, save_table(rows))
    assert import_path(workspace, save_table(rows[::-1])).changes == {"unchanged": 3}


def test_a_table_whose_titles_are_not_found_says_so(workspace, save_table, recipe_rows, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("pipelines"), "propagate", True)
    with caplog.at_level(logging.INFO, "pipelines"):
        import_path(workspace, save_table(recipe_rows([0], title=None, Gericht="Suppe")))
    assert "No row has a title, so" in caplog.text


def test_every_row_is_accounted_for(workspace, save_table, recipe_rows):
    good, other, third = recipe_rows(range(3))
    rows = [good, good, {**other, "id": good["id"]}, {**other, "ingredients": [""]}, {**third, "split": "holdout"}]
    table = save_table(rows)
    reasons = {"duplicate_row": 1, "duplicate_id": 1, "no_ingredients": 1, "unknown_split": 1}
    for _ in range(2):
        counts = import_path(workspace, table).as_json()
        assert (counts["read"], counts["rejected"]) == (5, reasons)
    import_path(workspace, save_table([good, other]))
    with raw.snapshot(workspace) as snapshot:
        assert snapshot.rejects() == []
        assert snapshot.sources[0].connection.execute("SELECT count(*) FROM imported_rows").fetchone() == (5,)


def test_an_edit_replaces_a_recipe_and_only_replace_drops_one(workspace, save_table, recipe_rows):
    first, second = recipe_rows(range(2))
    import_path(workspace, save_table([first, second]))
    table = save_table([{**first, "title": "Better"}])
    assert import_path(workspace, table).changes == {"updated": 1}
    assert {key: recipe.title for key, recipe in stored(workspace).items()} == {"r0": "Better", "r1": "Dish 1"}
    import_path(workspace, table, ImportOptions(replace=True))
    assert list(stored(workspace)) == ["r0"]


def test_a_refused_table_leaves_nothing_behind(workspace, recipe_rows, tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps(recipe_rows(range(9), image=None))[:-40])
    with pytest.raises(DishlensError, match="not valid JSON"):
        import_path(workspace, tmp_path / "cut.json")
    with raw.snapshot(workspace) as snapshot:
        assert snapshot.versions() == {}


@pytest.mark.parametrize(
    "written",
    ["images/Stew 1.5.jpg", "Stew 1.5.jpg", "Stew 1.5", "stew 1.5.JPG", r"images\Stew 1.5.jpg", r"C:\me\Stew 1.5.jpg"],
)
def test_a_photo_is_found_and_known_by_its_content(workspace, save_table, recipe_rows, picture, written):
    table = save_table(recipe_rows([0], image=written))
    picture(0).save(table / "images" / "Stew 1.5.jpg", "PNG")
    import_path(workspace, table)
    photo = workspace.root / stored(workspace)["r0"].photo
    assert photo.suffix == ".png"
    assert photo.read_bytes() == (table / "images" / "Stew 1.5.jpg").read_bytes()


def test_a_bad_photo_costs_only_its_row_until_it_is_mended(workspace, save_table, recipe_rows, picture):
    rows = recipe_rows([0, 1]) + recipe_rows([2], image="late.jpg") + recipe_rows([3], image="x" * 999 + "\0")
    table = save_table(rows)
    (table / "images" / "r1.jpg").write_bytes((table / "images" / "r1.jpg").read_bytes()[:900])
    assert import_path(workspace, table).photo_problems == {"photo_unreadable": 1, "photo_missing": 2}
    picture(1).save(table / "images" / "r1.jpg")
    picture(2).save(table / "images" / "late.jpg")
    assert import_path(workspace, table).changes == {"updated": 2, "unchanged": 2}


def test_a_second_import_sees_a_changed_photo_and_mends_a_stored_one(workspace, save_table, recipe_rows, picture):
    table = save_table(recipe_rows(range(2)))
    import_path(workspace, table)
    picture(9).save(table / "images" / "r0.jpg")
    assert import_path(workspace, table).changes == {"updated": 1, "unchanged": 1}
    photo = workspace.root / stored(workspace)["r1"].photo
    photo.write_bytes(b"damaged")
    import_path(workspace, table)
    assert photo.read_bytes() == (table / "images" / "r1.jpg").read_bytes()
    shutil.rmtree(table / "images")
    assert import_path(workspace, table).changes == {"unchanged": 2}


def test_photos_outside_the_folder_need_permission(workspace, save_table, recipe_rows, picture, tmp_path):
    picture(0).save(secret := tmp_path / "table-private.jpg")
    paths = ["../table-private.jpg", str(secret), secret.as_uri(), "link.jpg"]
    table = save_table([recipe_rows([number], image=path)[0] for number, path in enumerate(paths)])
    (table / "images" / "link.jpg").symlink_to(secret)
    assert import_path(workspace, table).photo_problems == {"photo_outside_folder": 4}
    assert not (workspace.root / "photos").exists()
    import_path(workspace, table, ImportOptions(allow_outside=True))
    assert all(recipe.photo for recipe in stored(workspace).values())


def test_parquet_may_hold_the_photos(workspace, recipe_rows, picture, tmp_path):
    picture(0).save(file := io.BytesIO(), "JPEG")
    pd.DataFrame(recipe_rows([0], image={"bytes": file.getvalue(), "path": None})).to_parquet(tmp_path / "r.parquet")
    import_path(workspace, tmp_path / "r.parquet")
    assert (workspace.root / stored(workspace)["r0"].photo).read_bytes() == file.getvalue()


def test_recipe1m(workspace, picture, tmp_path):
    folder = tmp_path / "recipe1m"
    (folder / "val/a/b/c/d").mkdir(parents=True)
    picture(0).save(folder / "val/a/b/c/d/abcd01.jpg")
    recipe = {"title": "Toast", "ingredients": [{"text": "bread"}], "instructions": [{"text": "Toast."}]}
    layer1 = [{**recipe, "id": "000a", "partition": "val"}, {**recipe, "id": "000b", "partition": "train"}]
    (folder / "layer1.json").write_text(json.dumps(layer1))
    images = [{"id": "ffff.jpg"}, {"id": "abcd01.jpg"}]
    (folder / "layer2.json").write_text(json.dumps([{"id": "000a", "images": images}]))
    import_path(workspace, folder)
    found = [(r.split, r.ingredient_lines, r.instructions, bool(r.photo)) for r in stored(workspace).values()]
    assert found == [("val", ["bread"], ["Toast."], True), ("train", ["bread"], ["Toast."], False)]


def test_a_folder_must_hold_one_table_of_recipes(workspace, save_table, recipe_rows):
    table = save_table(recipe_rows(range(2)))
    (table / "licence.json").write_text('{"name": "Unlicense"}')
    assert import_path(workspace, table).changes == {"added": 2}
    shutil.copy(table / "recipes.jsonl", table / "more.jsonl")
    with pytest.raises(DishlensError, match=r"several tables \(more.jsonl, recipes.jsonl\)"):
        import_path(workspace, table)


@pytest.mark.parametrize(("path", "rows"), [("howtocook", 172), ("public-domain-recipes", 140)])
def test_real_tables_go_in_as_they_are(workspace, real_data, path, rows):
    assert import_path(workspace, real_data / path).changes == {"added": rows}
    assert all(recipe.photo and recipe.title for recipe in stored(workspace).values())
