"""A recipe stays the same recipe, however its table is edited."""

import hashlib
import json
import logging
import random
import shutil

import pytest

from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.ingest.dropping import drop_source
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store import raw
from pipelines.store.photos import store_photo
from pipelines.store.recipes import RawRecipe
from pipelines.store.takedowns import mark, record_takedown, text_mark
from pipelines.store.workspace import Workspace
from pipelines.upkeep.export.stage import export
from pipelines.upkeep.forget import forget
from tests.conftest import FOODS

REPLACE = ImportOptions(replace=True)


class Cookbook:
    """A table that a person edits. A dish goes by its number, which its `mark` column keeps for the test."""

    def __init__(self, folder, picture, count, ids="numbers"):
        self.path, self._picture, self._ids = folder / "recipes.jsonl", picture, ids
        (folder / "images").mkdir(parents=True)
        self.rows = [self.new(number) for number in range(count)]

    def new(self, dish, has_photo=True):
        if has_photo:
            self._picture(dish).save(self.path.parent / "images" / f"dish{dish}.jpg")
        draw = random.Random(dish)
        lines = [f"{draw.randint(1, 900)} g {food}" for food in draw.sample(FOODS.split(), 5)]
        text = {"title": f"Dish {dish}", "ingredients": lines, "steps": f"Cook for {dish} hours."}
        return {**text, "image": f"dish{dish}.jpg", "mark": dish}

    def save(self):
        ids = ({"numbers": at, "words": f"{row['mark']}-dish-x"}.get(self._ids) for at, row in enumerate(self.rows, 1))
        self.path.write_text(
            "".join(json.dumps({"id": key, **row}) + "\n" for key, row in zip(ids, self.rows, strict=True))
        )
        return self.path

    def photo(self, dish):
        return hashlib.sha256((self.path.parent / "images" / f"dish{dish}.jpg").read_bytes()).hexdigest()


@pytest.fixture
def book(tmp_path, picture):
    return Cookbook(tmp_path / "ann" / "export", picture, 10)


@pytest.fixture
def said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("pipelines"), "propagate", True)
    return caplog


def dishes(workspace):
    with raw.snapshot(workspace) as snapshot:
        found = [(int(recipe.extra["mark"]), recipe) for recipe in snapshot.recipes()]
    assert len(dict(found)) == len(found)
    return dict(found)


def take_down(workspace, wanted):
    return forget(workspace, wanted, flow.build)


def test_a_new_first_row_does_not_get_the_photo_of_the_dish_that_had_its_number(workspace, book):
    import_path(workspace, book.save())
    ids = {dish: recipe.id for dish, recipe in dishes(workspace).items()}
    book.rows.insert(0, book.new(99, has_photo=False))
    assert import_path(workspace, book.save()).photo_problems == {"photo_missing": 1}
    after = dishes(workspace)
    assert (after[99].photo, after.pop(99).photo_problem) == (None, "photo_missing")
    assert {dish: recipe.id for dish, recipe in after.items()} == ids


def test_photos_that_are_named_by_number_stay_with_their_dishes(workspace, book):
    for number, row in enumerate(book.rows, 1):
        shutil.copy(book.path.parent / "images" / row.pop("image"), book.path.parent / "images" / f"{number}.jpg")
    import_path(workspace, book.save())
    book.rows.insert(0, {**book.new(99, has_photo=False), "image": None})
    for _ in range(2):
        import_path(workspace, book.save())
        after = dishes(workspace)
        assert after.pop(99).photo_problem == "photo_missing"
        assert all(book.photo(dish) in recipe.photo for dish, recipe in after.items())


def test_a_takedown_follows_its_recipe_and_not_its_number(workspace, book):
    import_path(workspace, book.save())
    take_down(workspace, "5")
    book.rows.insert(0, book.new(99))
    book.rows[5]["steps"] = "Quite another method."
    assert import_path(workspace, book.save()).rejected == {"taken_down": 1}
    assert dishes(workspace).keys() == {*range(10), 99} - {4}
    take_down(workspace, "5")
    assert dishes(workspace).keys() == {*range(10), 99} - {3, 4}


def test_a_new_dish_with_a_gone_ones_method_is_not_that_dish(workspace, book):
    import_path(workspace, book.save())
    take_down(workspace, "1")
    before = dishes(workspace)
    book.rows[:2] = [{**book.new(90 + at, has_photo=not at), "steps": book.rows[at]["steps"]} for at in (0, 1)]
    assert import_path(workspace, book.save(), REPLACE).photo_problems == {"photo_missing": 1}
    assert dishes(workspace)[90].photo and dishes(workspace)[91].id != before[1].id


def test_a_takedown_of_the_first_release_holds_though_the_row_is_now_read_otherwise(workspace, book):
    """That release left HTML in the lines, kept no forms, and marked only the id and the words."""
    for number, row in enumerate(book.rows, 1):
        shutil.copy(book.path.parent / "images" / row.pop("image"), book.path.parent / "images" / f"{number}.jpg")
    gone = book.rows[2] | {"ingredients": ["salt &amp; pepper", "1 egg"]}
    with raw.writing(workspace, "export/recipes") as source:
        for number, row in enumerate(book.rows, 1):
            photo = store_photo(workspace, (book.path.parent / "images" / f"{number}.jpg").read_bytes())
            recipe = RawRecipe(
                source.name, str(number), "", row["title"], row["ingredients"], [row["steps"]], photo=photo
            )
            if number != 3:
                source.put(recipe)
    recipe = RawRecipe("export/recipes", "3", "", gone["title"], gone["ingredients"], [gone["steps"]])
    record_takedown(workspace, [mark("recipe", recipe.id), text_mark(recipe)])
    book.rows[:3] = [{**book.new(99, has_photo=False), "image": None}, *book.rows[:2], gone]
    assert import_path(workspace, book.save()).rejected == {"taken_down": 1}
    assert all(book.photo(dish) in recipe.photo for dish, recipe in dishes(workspace).items() if dish != 99)


def test_an_edited_recipe_keeps_its_split_and_an_export_its_id(workspace, tmp_path, picture):
    book = Cookbook(tmp_path / "export", picture, 30, ids=None)
    import_path(workspace, book.save())
    before = {row["title"]: (row["id"], row["split"]) for row in RecipeTable(flow.build(workspace)).rows()}
    for row in book.rows:
        row["steps"] += " Enjoy."
    assert import_path(workspace, book.save(), REPLACE).changes == {"updated": 30}
    assert {row["title"]: (row["id"], row["split"]) for row in RecipeTable(flow.build(workspace)).rows()} == before

    export(workspace, tmp_path / "out")
    import_path(other := Workspace(tmp_path / "other"), tmp_path / "out")
    assert {recipe.title: (recipe.id, recipe.split) for recipe in dishes(other).values()} == before


def test_two_peoples_tables_of_one_name_are_two_sources(workspace, book, tmp_path, picture, said):
    other = Cookbook(tmp_path / "bob" / "export", picture, 0)
    other.rows = [other.new(dish) for dish in range(20, 30)]
    sources = [import_path(workspace, each.save()).source for each in (book, other, book, other)]
    assert sources == ["export/recipes", "bob/export/recipes"] * 2
    assert len(dishes(workspace)) == 20 and "becomes the source bob/export/recipes" in said.text


def test_a_renamed_table_updates_its_source(workspace, book, said):
    import_path(workspace, book.save())
    counts = import_path(workspace, book.path.rename(book.path.with_name("recipes-v2.jsonl")))
    assert (counts.source, counts.changes) == ("export/recipes", {"unchanged": 10})
    assert "has the recipes of the source export/recipes" in said.text


def test_an_import_is_taken_back_and_made_again(workspace, book, tmp_path, cli):
    import_path(workspace, book.save())
    elsewhere = shutil.copytree(book.path.parent, tmp_path / "copy")
    assert "`dishlens drop copy/recipes`" in cli("import", elsewhere).stderr
    both = list(RecipeTable(flow.build(workspace)).rows("id", "split"))
    assert json.loads(cli("drop", "copy/recipes", "--json").stdout)["removed"] == 10
    assert flow.build(workspace).summary["sources"] == {"export/recipes": 10}
    assert "no source" in cli("drop", "nothing", status=1).stderr
    import_path(workspace, elsewhere)
    assert list(RecipeTable(flow.build(workspace)).rows("id", "split")) == both
    assert drop_source(workspace, "export/recipes") == 10


def test_deleted_rows_stay_with_a_word_on_how_to_drop_them(workspace, book, said):
    import_path(workspace, book.save())
    del book.rows[2:5]
    book.save()
    for _ in ("read", "from the receipt"):
        said.clear()
        assert import_path(workspace, book.path).absent == 3
        assert f"3 recipes that are not in {book.path}" in said.text and "--replace" in said.text
    assert import_path(workspace, book.path, REPLACE).removed == 3
    assert len(dishes(workspace)) == 7


def edit(book, draw, fresh):
    rows, row = book.rows, draw.choice(book.rows)
    match draw.choice(["insert", "delete", "reorder", "title", "line", "steps", "rename"]):
        case "insert":
            rows.insert(draw.randrange(len(rows)), book.new(next(fresh), has_photo=draw.random() < 0.7))
        case "delete" if len(rows) > 6:
            rows.remove(row)
        case "reorder":
            draw.shuffle(rows)
        case "title":
            row["title"] += " deluxe"
        case "line":
            row["ingredients"] = [*row["ingredients"][1:], f"{draw.randint(1, 9)} leeks"]
        case "steps":
            for each in rows:
                each["steps"] += " Stir."
        case "rename":
            book.path = book.save().rename(book.path.with_name(f"book{next(fresh)}.jsonl"))


@pytest.mark.parametrize("ids", ["numbers", "words", None])
@pytest.mark.parametrize("seed", range(6))
def test_random_edits_move_no_photo_and_no_id_and_bring_nothing_back(workspace, tmp_path, picture, ids, seed):
    """A split rests on the id, in a ledger that only grows."""
    book, draw, fresh = Cookbook(tmp_path / "book", picture, 10, ids), random.Random(seed), iter(range(100, 999))
    known, forgotten = {}, set()
    for _ in range(12):
        replaces = draw.random() < 0.5
        import_path(workspace, book.save(), ImportOptions(replace=replaces))
        stored, wanted = dishes(workspace), {row["mark"] for row in book.rows} - forgotten
        assert stored.keys() == wanted if replaces else wanted <= stored.keys() and not forgotten & stored.keys()
        for dish, recipe in stored.items():
            assert recipe.id == known.setdefault(dish, recipe.id)
            assert book.photo(dish) in recipe.photo if recipe.photo else recipe.photo_problem == "photo_missing"
        if draw.random() < 0.15:
            forgotten.add(dish := draw.choice(sorted(stored)))
            take_down(workspace, stored[dish].id)
        for _ in range(draw.randint(1, 3)):
            edit(book, draw, fresh)
    assert len(set(known.values())) == len(known)
