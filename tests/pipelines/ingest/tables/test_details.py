import json
from datetime import UTC, datetime

import pandas as pd
import pytest

from pipelines.dataset.stated import stated_columns
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.ingest.tables.recipes import read_recipes
from pipelines.store import raw
from pipelines.store.recipes import RawRecipe

ROW = {
    "Title": "Leek pie",
    "Ingredients": "2 leeks|1 egg",
    "Total Time": "1 hr 30 mins",
    "Serves": "4-6",
    "Rating (out of 10)": "9",
    "Licence": "CC BY 4.0",
    "Author": "Ann",
    "Cuisine": "Welsh",
    "Language": "English",
    "Oven": "hot",
}
SAID = {"minutes": 90, "servings": 4, "rating": 4.5, "license": "CC BY 4.0", "author": "Ann", "cuisine": "Welsh"}
SAID |= {"language": "en", "extra": {"Oven": "hot"}}
WRITERS = {
    "csv": pd.DataFrame.to_csv,
    "xlsx": pd.DataFrame.to_excel,
    "parquet": pd.DataFrame.to_parquet,
    "json": lambda frame, path: frame.to_json(path, orient="records"),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_a_tables_columns_are_read_and_the_others_kept(tmp_path, ending):
    WRITERS[ending](pd.DataFrame([ROW]), path := tmp_path / f"recipes.{ending}")
    (recipe,) = read_recipes(path)
    assert {name: getattr(recipe, name) for name in SAID} == SAID


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"prep_time": "10", "cook_time": "1h"}, {"minutes": 70, "extra": {"prep_time": "10", "cook_time": "1h"}}),
        ({"time": "overnight", "rating": "87"}, {"minutes": None, "extra": {"time": "overnight", "rating": "87"}}),
        ({"author": "N/A", "servings": "", "note": None}, {"author": None, "servings": None, "extra": {}}),
        ({"耗时": "半小时", "份量": "两人份", "菜系": "川菜"}, {"minutes": 30, "servings": 2, "category": "川菜"}),
        ({"cuisine": "['Thai', 'Lao']", "author": {"name": "Bo"}}, {"cuisine": "Thai, Lao", "author": "Bo"}),
        ({"image": "a.jpg", "image_url": "https://cook.test/a.jpg"}, {"photo_url": "https://cook.test/a.jpg"}),
        ({"extra": '{"fat": 3}', "salt": float("inf")}, {"extra": {"fat": 3}}),
    ],
)
def test_cells_as_people_fill_them(tmp_path, cells, said):
    (path := tmp_path / "recipes.jsonl").write_text(json.dumps({"ingredients": ["1 egg"], **cells}))
    (recipe,) = read_recipes(path)
    assert {name: getattr(recipe, name) for name in said} == said


def test_an_unusual_name_can_be_mapped(tmp_path):
    (path := tmp_path / "recipes.csv").write_text("ingredients;Dauer;score\n2 Eier;1,5 Std.;3\n")
    (recipe,) = read_recipes(path, {"minutes": "Dauer", "rating": ""})
    assert (recipe.minutes, recipe.rating, recipe.extra) == (90, None, {"score": "3"})


def test_a_recipe_keeps_the_time_of_its_first_import(workspace, save_table, recipe_rows):
    def imported(numbers, **fields):
        import_path(workspace, save_table(recipe_rows(numbers, image=None, **fields)), ImportOptions(replace=True))
        with raw.snapshot(workspace) as snapshot:
            return {recipe.key: stated_columns(recipe)["collected_at"] for recipe in snapshot.recipes()}

    start, first = datetime.now(UTC), imported([1])["r1"]
    assert imported([1], minutes=5) == {"r1": first}
    assert start <= first < imported([2])["r2"]
    assert imported([1, 2])["r1"] == first


@pytest.mark.parametrize(
    ("title", "lines", "language"),
    [
        ("Coq au vin", ["1 chicken, cut into pieces", "2 cups red wine", "salt and\x01 pepper"], "en"),
        ("Leek pie", ["2 leeks", "200 g flour", "1 egg"], "en"),
        ("Apfelkuchen", ["500 g Äpfel", "200 g Mehl", "eine Prise Salz"], "de"),
        ("Tortilla de patatas", ["4 huevos", "aceite de oliva", "una cebolla"], "es"),
        ("番茄炒蛋", ["番茄 2个", "鸡蛋 3个"], "zh"),
        ("麻婆豆腐", ["豆腐", "牛肉"], "zh"),
        ("肉じゃが", ["じゃがいも 3個", "牛肉 200g"], "ja"),
        ("1", ["2"], None),
    ],
)
def test_a_language_that_is_not_stated_is_detected(title, lines, language):
    assert stated_columns(RawRecipe("s", "k", "", title, lines))["language"] == language
    assert stated_columns(RawRecipe("s", "k", "", title, lines, language="cy"))["language"] == "cy"
