import csv
import json

import pytest
from parsel import Selector

import dishlens
from pipelines.errors import DishlensError, UsageError
from pipelines.serving.finder import RecipeFinder
from pipelines.store.kinds import Report
from pipelines.store.workspace import Workspace

RECIPES = {
    "Grilled Cutlets": ["2 boneless chicken breasts", "1 red onion", "2 tbsp butter"],
    "Pea Soup": ["4 cups chicken stock", "1 cup peas", "1 onion", "1 lb flank steak"],
    "Risotto": ["1 cup rice", "3 cups water or chicken broth", "1 cup grated cheddar"],
    "Egg-Free Aubergine Bake": ["1 eggplant", "2 tomatoes"],
    "Peanut Cookies": ["1 cup peanut butter", "2 eggs", "1/2 cup chopped walnuts"],
    "Crème Brûlée": ["4 egg yolks", "2 cups cream", "1/2 cup sugar"],
    "红烧鸡腿": ["鸡腿 2个", "酱油 1勺"],
    "西红柿炒鸡蛋": ["西红柿 2个", "鸡蛋 3个"],
}
CUTLETS, SOUP, RISOTTO, BAKE, COOKIES, CUSTARD, LEGS, EGGS = RECIPES


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("mine") / "mine.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(title, title, json.dumps(lines)) for title, lines in RECIPES.items()]
        csv.writer(file).writerows([("id", "title", "ingredients"), *rows])
    return path


@pytest.fixture(scope="module")
def finder(trained_once, table):
    return RecipeFinder(Workspace(trained_once), table=table)


def titles(matches):
    return [match.title for match in matches]


@pytest.mark.parametrize(
    ("words", "best"), [("a peanut cookie", COOKIES), ("CREME BRULEE", CUSTARD), ("rice", RISOTTO), ("炒蛋", EGGS)]
)
def test_any_model_finds_by_shared_words(finder, words, best):
    assert finder.find(words)[0].title == best


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["Chicken"], {CUTLETS, LEGS}),
        (["onions"], {CUTLETS, SOUP}),
        (["onion", "peas"], {SOUP}),
        (["aubergines"], {BAKE}),
        (["butter"], {CUTLETS}),
        (["egg"], {COOKIES, CUSTARD, EGGS}),
        (["cheese"], {RISOTTO}),
        (["nuts"], {COOKIES}),
        (["番茄"], {EGGS, BAKE}),
        (["鸡肉"], {CUTLETS, LEGS}),
        (["芝士"], {RISOTTO}),
        (["poultry"], {CUTLETS, LEGS}),
        (["saffron"], set()),
    ],
)
def test_with_takes_a_foods_other_names_and_forms(finder, names, found):
    assert set(titles(finder.find(with_=names, top=9))) == found


@pytest.mark.parametrize(
    ("names", "gone"),
    [
        (["chicken"], {CUTLETS, SOUP, RISOTTO, LEGS}),
        (["eggs"], {COOKIES, CUSTARD, EGGS}),
        (["cheese", "peas"], {RISOTTO, SOUP}),
        (["nuts"], {COOKIES}),
        (["dairy"], {CUTLETS, RISOTTO, CUSTARD}),
        (["beef"], {SOUP}),
        (["雞肉"], {CUTLETS, SOUP, RISOTTO, LEGS}),
        (["奶酪"], {RISOTTO}),
        (["meat"], {CUTLETS, SOUP, RISOTTO, LEGS}),
        (["gluten"], {LEGS}),
        (["soy"], {LEGS}),
    ],
)
def test_without_rules_out_whatever_may_hold_the_food(finder, names, gone):
    assert set(titles(finder.find(without=names, top=9))) == set(RECIPES) - gone


def test_like_gives_others_that_share_something(finder):
    assert titles(finder.find(like=CUTLETS)) == [SOUP, COOKIES]
    assert titles(finder.find(like=CUTLETS, without=["pea"])) == [COOKIES]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "Say what to find"),
        ({"words": " ?"}, "Say what to find"),
        ({"with_": ["wollnot"]}, 'Did you mean "walnut"'),
        ({"without": ["xyzzy"]}, "No recipe or word list"),
        ({"without": [""]}, "not an ingredient's name"),
        ({"with_": ["eggs"], "without": ["egg"]}, "both with and without egg"),
        ({"like": "nothing"}, "no recipe 'nothing'"),
    ],
)
def test_a_wrong_query_is_named(finder, query, message):
    with pytest.raises(UsageError, match=message):
        finder.find(**query)


def test_what_only_dual_could_answer_says_so(trained_once):
    with pytest.raises(DishlensError, match="dishlens train dual"):
        dishlens.find("番茄汤", workspace=trained_once)
    with pytest.raises(UsageError, match="another language"):
        dishlens.find("soup", without="怪异物", workspace=trained_once)


def test_the_command_and_python_agree(command, served, table):
    output = command("find", "onion", "soup", "--without", "butter", "--recipes", table, "--json").stdout
    (match,) = dishlens.find("onion soup", without="butter", recipes=table, workspace=served.root)
    assert json.loads(output) == {"id": SOUP, "title": SOUP, "score": match.score, "model_version": match.model_version}
    for wrong in ({"words": 3}, {"with_": [3]}, {"without": 3}, {"like": match}, {"words": "soup", "top": 0}):
        with pytest.raises(UsageError):
            dishlens.find(**wrong, workspace=served.root)


def test_a_photos_ingredients_are_named_and_scored(command, served, write_table, tmp_path):
    photos = sorted((write_table(tmp_path / "new", ["test"] * 2, seed=7) / "images").iterdir())
    lines = [json.loads(line) for line in command("ingredients", *photos, "--json").stdout.splitlines()]
    assert [line["ingredients"][0]["name"] for line in lines] == ["tomato", "spinach"]
    found = dishlens.ingredients(photos[1], workspace=served.root)
    assert [each.name for each in found] == [each["name"] for each in lines[1]["ingredients"]]
    assert 0.8 < found[0].probability <= 1 and "tomato" not in [each.name for each in found]
    report = Selector(Report.require(served).page.read_text("utf-8"))
    assert report.css("#ingredients tbody th::text").getall() == ["cca", "always the commonest"]
