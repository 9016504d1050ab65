import pytest

from ingredient_normalization.curation.decisions import Decision
from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.ingest.importing import import_path
from pipelines.store.kinds import VocabularyVersion
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.deciding import decide
from pipelines.vocabulary.curation.undoing import undo_latest
from pipelines.vocabulary.schema import VocabularyTable
from pipelines.vocabulary.stage import load_vocabulary

RECIPES = [
    ["2 potatoes", "1 cup grated cheddar"],
    ["土豆 2个", "鸡汤 1碗"],
    ["2 potatoes", "1 cup zorblax", "1 tbsp tahini", "cheddar"],
]


@pytest.fixture
def build(workspace, save_table):
    """Builds with these settings; gives the entries by name, and the recipes in order."""
    rows = [{"id": f"r{n}", "title": f"Dish {n}", "ingredients": lines, "image": n} for n, lines in enumerate(RECIPES)]
    import_path(workspace, save_table(rows))

    def run(settings=""):
        (workspace.root / "dishlens.toml").write_text(f"[vocabulary]\n{settings}")
        dataset = flow.build(Workspace(workspace.root))
        recipes = sorted(RecipeTable(dataset).rows(), key=lambda row: row["key"])
        return {row["name"]: row for row in VocabularyTable(dataset).rows()}, recipes

    return run


def facts(recipe):
    return recipe["allergens"], recipe["vegetarian"], recipe["unknown_ingredients"]


def test_entries_and_recipes_have_facts_also_without_a_bit_and_a_curator_changes_them(workspace, build):
    entries, recipes = build("max_size = 4")
    assert entries["土豆"].items() >= {"english": "potato", "allergens": [], "meat": False}.items()
    assert entries["cheddar"].items() >= {"parent": "cheese", "english": None, "allergens": ["milk"]}.items()
    assert entries.keys().isdisjoint(["tahini", "zorblax"])
    assert list(map(facts, recipes)) == [(["milk"], True, []), ([], False, []), (["milk", "sesame"], None, ["zorblax"])]

    decide(workspace, [Decision("parent", "zorblax", "potato"), Decision("allergens", "potato", "sulphites")])
    entries, recipes = build("max_size = 4")
    assert entries["土豆"]["allergens"] == ["sulphites"]
    assert facts(recipes[2]) == (["milk", "sesame", "sulphites"], True, [])

    with pytest.raises(DishlensError, match="cycle"):
        decide(workspace, [Decision("parent", "tahini", "cheddar"), Decision("parent", "cheese", "tahini")])
    decide(workspace, [Decision("parent", "cheddar", "tahini")])
    decide(workspace, [Decision("parent", "cheese", "cheddar")])
    with pytest.raises(DishlensError, match="cycle"):
        undo_latest(workspace, "tahini", "", "")


def test_joined_entries_share_a_bit_and_the_default_is_no_part_of_a_key(workspace, build):
    apart, before = build()
    assert VocabularyVersion.require(workspace).settings == {"max_size": 6000}
    entries, recipes = build("join_languages = true")
    assert "土豆" not in entries
    assert (
        entries["potato"].items()
        >= {"id": apart["potato"]["id"], "aliases": ["potatoes", "土豆"], "recipes": 3}.items()
    )
    assert recipes[1]["ingredients"] == ["potato", "鸡汤"]  # Chicken broth has celery, and this has none.
    assert list(map(facts, recipes)) == list(map(facts, before))
    assert load_vocabulary(VocabularyVersion.require(workspace).path).normalize("马铃薯 1个") == ["potato"]
