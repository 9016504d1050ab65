from collections import Counter

import pytest

from ingredient_normalization.curation.decisions import parse_decisions
from ingredient_normalization.errors import LineError
from ingredient_normalization.facts import Facts, shipped_facts
from ingredient_normalization.facts.tree import read_tree
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.cleaning import is_chinese

of = shipped_facts().of


def test_a_kind_inherits_and_a_chinese_name_takes_its_english_ones_facts():
    assert of("cheddar") == of("cheddar cheese") == Facts("cheese", None, ("milk",), False)
    assert of("切达奶酪") == Facts("奶酪", "cheddar", ("milk",), False)
    assert of("马铃薯").english == "potato"
    assert shipped_facts().lineage("切达奶酪") == ["切达奶酪", "cheddar", "cheese", "dairy"]


def test_a_chinese_name_may_have_facts_of_its_own():
    assert of("鸡汤").english == "chicken broth"
    assert (of("鸡汤").allergens, of("chicken broth").allergens) == ((), ("celery",))


@pytest.mark.parametrize(
    ("name", "allergens", "meat"),
    [
        *((name, (), False) for name in ("coconut milk", "eggplant", "nutmeg", "oyster mushroom", "buckwheat")),
        *((name, (), False) for name in ("cream of tartar", "butter lettuce", "鸡腿菇", "牛油果", "肉桂")),
        ("worcestershire sauce", ("fish",), True),
        ("peanut butter", ("peanuts",), False),
        ("soy sauce", ("gluten", "soybeans"), False),
        ("鱼香", ("gluten", "soybeans"), False),
        ("蚝油", ("molluscs",), True),
        ("gelatin", (), True),
    ],
)
def test_a_name_does_not_mislead(name, allergens, meat):
    assert (of(name).allergens, of(name).meat) == (allergens, meat)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("smoked dutch edam", Facts("edam", None, ("milk",), False)),
        ("walnut baguette", Facts("baguette", None, ("gluten", "nuts"), False)),
        ("bacon salt", Facts("salt", None, (), True)),
        ("venison chop", Facts("venison", None, (), True)),
        ("干樱桃番茄", Facts("圣女果", "dried cherry tomato", (), False)),
        ("zorblax rice", Facts("rice")),
        ("zorblax cheddar", Facts("cheddar", None, ("milk",), None)),
        ("zorblax bacon", Facts("bacon", None, None, True)),
        ("怪异土豆", Facts("土豆")),
        ("walnut sauce", Facts("sauce", None, ("nuts",), None)),
        *((name, Facts()) for name in ("zorblax", "milk zorblax", "vegan pancetta", "egg-free brioche", "素排骨", "")),
    ],
)
def test_an_unlisted_name_is_free_of_nothing_unless_all_its_words_are_known(name, facts):
    assert of(name) == facts


def test_no_food_is_listed_twice_and_all_lead_to_a_root():
    nodes = shipped_facts().tree.nodes
    english = [node.name for node in nodes if node.name not in ("", node.stated["parent"])]
    listed = Counter([*english, *(name for node in nodes for name in node.chinese)])
    assert [name for name, count in listed.items() if count > 1] == []
    assert not any(map(is_chinese, english))
    assert all("meat" in node.stated for node in nodes if node.stated["parent"] is None)


@pytest.mark.parametrize(
    ("text", "problem"),
    [("cheese: milk, mold", 'line 1: "mold" is no allergen'), ("brie, feta: milk\n  ripe brie", "line 2: indent")],
)
def test_a_mistake_in_a_tree_is_named(text, problem):
    with pytest.raises(LineError, match=problem):
        list(read_tree("ours.tree", text))


@pytest.mark.parametrize(
    ("lines", "facts"),
    [
        (["2 eggs", "1 cup flour", "盐 适量"], (("gluten", "eggs"), True, ())),
        (["2 eggs", "1 cup zorblax"], (("eggs",), None, ("zorblax",))),
        (["3 slices bacon", "1 cup zorblax"], ((), False, ("zorblax",))),
        (["1 tbsp zorblax anchovy"], (("fish",), False, ("zorblax anchovy",))),
        (["For the sauce:", "", "2 eggs"], (("eggs",), True, ())),
        (["2 eggs", "2 cups, chopped "], (("eggs",), None, ("2 cups, chopped",))),
    ],
)
def test_a_recipe_is_vegetarian_only_if_all_is_known(vocabulary, lines, facts):
    assert vocabulary.recipe_facts(lines) == facts


@pytest.mark.parametrize(
    ("decisions", "name", "facts"),
    [
        ('rename "cheese" to "fromage"', "fromage", Facts("dairy", None, ("milk",), False)),
        ('rename "cheese" to "fromage"', "brie", Facts("fromage", None, ("milk",), False)),
        ('rename "potato" to "spud"', "土豆", Facts("root vegetable", "spud", (), False)),
        ('merge "cheese" into "zorblax"', "brie", Facts("zorblax", None, ("milk",), False)),
        ('merge "cheese" into "brie"', "brie", Facts("cheese", None, ("milk",), False)),
        ('merge "zorblax" into "brie"', "zorblax", Facts("cheese", None, ("milk",), False)),
        ('ignore "cheese"', "brie", Facts("cheese", None, ("milk",), False)),
        ('split "prawn"', "prawn", Facts("crustacean", None, ("crustaceans",), True)),
        ('set parent of "zorblax" to "brie"', "smoked zorblax", Facts("zorblax", None, ("milk",), False)),
        ('set allergens of "cheese" to "milk, eggs"', "切达奶酪", Facts("奶酪", "cheddar", ("eggs", "milk"), False)),
        ('set allergens of "cheese" to "unknown"', "brie", Facts("cheese", None, None, False)),
        ('set meat of "parmesan" to "yes"', "parmesan rind", Facts("parmesan", None, ("milk",), True)),
        ('set english of "怪异物" to "brie"', "怪异物", Facts("奶酪", "brie", ("milk",), False)),
        ('set parent of "almond flour" to "starch"', "almond flour", Facts("starch", None, ("nuts",), False)),
    ],
)
def test_facts_follow_decisions(built_from, decisions, name, facts):
    assert built_from({"zorblax": 1}, decisions).vocabulary.facts.of(name) == facts


def test_a_stored_vocabulary_keeps_its_facts_and_an_early_one_takes_the_shipped(vocabulary):
    stored = vocabulary.as_json()
    stored["facts"]["facts/dairy-and-eggs.tree"] = "brie: sesame"
    assert Vocabulary.from_json(stored).facts.of("brie").allergens == ("sesame",)
    del stored["facts"], stored["joined"]
    assert Vocabulary.from_json(stored).facts.of("brie").allergens == ("milk",)


def test_what_a_curator_ignores_is_no_unknown_ingredient(built_from):
    vocabulary = built_from({"zorblax": 1}, 'ignore "zorblax"').vocabulary
    assert vocabulary.recipe_facts(["2 eggs", "1 cup zorblax"]) == (("eggs",), True, ())


@pytest.mark.parametrize(
    ("decisions", "problem"),
    [
        ('set parent of "dairy" to "brie"', "line 1: .* cycle: dairy → brie → cheese → dairy"),
        ('set parent of "奶酪" to "切达奶酪"', "cycle: 奶酪 → 切达奶酪 → 奶酪"),
        ('set parent of "potato" to "土豆"', "cycle: potato → 土豆 → potato"),
        ('set parent of "zorblax" to "brie"\nset parent of "cheese" to "zorblax"', "line 2: .* cycle"),
    ],
)
def test_a_cycle_through_shipped_links_is_refused(vocabulary, decisions, problem):
    with pytest.raises(LineError, match=problem):
        vocabulary.with_decisions(parse_decisions(decisions))


@pytest.mark.parametrize(
    "line",
    [
        "1 tbsp oil (peanut or sesame)",
        "1 can beans with bacon",
        "1 tsp yeast dissolved in 1 cup milk",
        "油（猪油）适量",
    ],
)
def test_a_food_in_an_aside_leaves_the_recipe_in_doubt(vocabulary, line):
    assert vocabulary.recipe_facts([line, "1 onion (about 200 g, with its skin)"])[1:] == (None, (line,))


def test_a_line_with_and_and_or_loses_no_food(vocabulary):
    parsed = vocabulary.read("flour, eggs, and milk or water")
    assert (parsed.names, parsed.alternatives) == (("all-purpose flour", "egg", "milk"), ("water",))
    assert vocabulary.recipe_facts(["sugar and peanuts or almonds"]).allergens == ("peanuts", "nuts")
