import json

import numpy as np
import pytest

from training.metrics.dish_names import is_right_title, same_dishes, title_category
from training.metrics.dishes import best_match_table, unseen_dish_table


@pytest.mark.parametrize(
    ("title", "category"),
    [
        ("Leek and Potato Soup with Croutons", "soup"),
        ("Pork Dumplings (Jiaozi)", "dumpling"),
        ("Toad-in-the-Hole Sandwiches: A Weekend Treat", "sandwich"),
        ("Easy Fudge Brownies Recipe", "brownie"),
        ("On the Go Muffins", "muffin"),
        ("冬瓜丸子汤（少油版）", "汤"),
        ("葱爆牛肉的做法", "牛肉"),
        ("周末早餐—葱油饼，外酥里软！", "饼"),
        ("【酸辣粉】🌶", "粉"),
        ("Chiffon 戚风蛋糕", "蛋糕"),
        ("?!", None),
    ],
)
def test_category_from_a_title(title, category):
    assert title_category(title) == category


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Chocolate Cake", "The Best Chocolate Layer Cakes", True),
        ("Roast Duck with Figs", "Roast Duck in Plum Sauce", True),
        ("Chocolate Cake", "Carrot Cake", False),
        ("Chicken Noodle Soup", "Chicken Noodle Salad", False),
        ("红烧肉", "外婆红烧肉（不放油）", True),
        ("红烧牛肉", "红烧羊肉", False),
        ("?", "?", False),
    ],
)
def test_same_dish(first, second, same):
    assert same_dishes([first, second], [0]).get(0, set()) == ({1} if same else set())


def test_best_match_takes_only_queries_with_another_version_in_their_top_five():
    titles = ["Apple Pie", "Dutch Apple Pie", "Tea", "Soup", "Stew", "Toast", "Salad"]
    table = best_match_table(
        ranks=np.array([2, 1, 1]),
        truths=np.array([0, 1, 2]),
        top=np.array([[1, 0, 2, 3, 4, 5], [1, 2, 3, 4, 5, 0], [2, 0, 1, 3, 4, 5]]),
        gallery_titles=titles,
    )
    expected = {"queries": 1, "mrr": 0.5, "recall": {"1": 0.0, "5": 1.0, "10": 1.0}}
    assert json.loads(json.dumps(table, allow_nan=False)) == table
    assert (table["source"], table["all"]) == ("titles", expected)
    assert table["groups"][0] == {"relevant": "2-3", **expected}
    assert table["groups"][1] == {
        "relevant": "4-7",
        "queries": 0,
        "mrr": None,
        "recall": dict.fromkeys(["1", "5", "10"]),
    }


@pytest.mark.parametrize(
    ("versions", "group"),
    [(2, "2-3"), (3, "2-3"), (4, "4-7"), (7, "4-7"), (8, "8-11"), (12, "12-15"), (30, "16-30"), (31, "31+")],
)
@pytest.mark.parametrize("first_listed", [0, 1], ids=["true recipe listed", "true recipe implied"])
def test_given_relevance_is_grouped_with_the_true_recipe_counted_once(versions, group, first_listed):
    relevant = {0: range(first_listed, versions)}
    table = best_match_table(ranks=[9], truths=[0], top=[[1]], gallery_titles=["Pie"] * 40, relevant=relevant)
    assert table["source"] == "given"
    assert [row["relevant"] for row in table["groups"] if row["queries"]] == [group]


def test_given_relevance_is_not_filled_up_from_titles():
    table = best_match_table(ranks=[2], truths=[0], top=[[1, 0]], gallery_titles=["Pie", "Pie"], relevant={})
    assert (table["source"], table["all"]["queries"]) == ("given", 0)


RECIPES = {
    "ranks": [1, 4, 20],
    "query_titles": ["Pea Soup", "冬瓜汤", "Fish Tacos"],
    "train_titles": ["Cold Soups", "蛋花汤"],
}


@pytest.mark.parametrize(
    "categories",
    [
        {},
        {"query_categories": ["main", None, " "], "train_categories": ["main", "main"]},
        {"query_categories": ["main"] * 3, "train_categories": [None, None]},
    ],
)
def test_unseen_dishes_come_from_titles_when_categories_are_scarce(categories):
    assert unseen_dish_table(**RECIPES, **categories) == {
        "source": "titles",
        "known": {"categories": 2, "queries": 2, "mrr": 0.625, "recall": {"1": 0.5, "5": 1.0, "10": 1.0}},
        "unknown": {"categories": 1, "queries": 1, "mrr": 0.05, "recall": {"1": 0.0, "5": 0.0, "10": 0.0}},
        "without_category": 0,
    }


def test_unseen_dishes_use_given_categories_and_count_the_queries_without_one():
    table = unseen_dish_table(**RECIPES, query_categories=["starter", None, "Main "], train_categories=["main", "side"])
    assert (table["source"], table["without_category"]) == ("given", 1)
    assert (table["known"]["mrr"], table["unknown"]["mrr"]) == (0.05, 1.0)


@pytest.mark.parametrize(
    ("written", "title", "lines", "is_right"),
    [
        ("chocolate cake", "Chocolate Layer Cake", [], True),
        ("tomato soup with basil", "Roasted Tomato Soup", ["6 basil leaves"], True),
        ("tomato soup with bacon", "Roasted Tomato Soup", ["6 basil leaves"], False),
        ("chocolate cake", "Chocolate Shake", [], False),
        ("grilled chicken salad", "Grilled Chicken", ["salad oil"], False),
        ("番茄炒蛋", "家常番茄炒蛋", [], True),
        ("青椒炒蛋", "番茄炒蛋", ["鸡蛋 3个"], False),
        ("", "Toast", [], False),
    ],
)
def test_a_right_title_names_the_dish_and_nothing_that_it_lacks(written, title, lines, is_right):
    assert is_right_title(written, title, lines) is is_right
