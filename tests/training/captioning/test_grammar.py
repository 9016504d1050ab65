import numpy as np
import pytest

from training.captioning.grammar import Grammar, parse, varied
from training.captioning.recombination import Phrasebook
from training.captioning.title_foods import TitleFoods, foods_of

TITLES = [
    "Chilled Pea Soup",
    "Spicy Pea Soup with Mint, Feta, and Brown Butter",
    "Spicy Carrot Soup",
    "Baked Feta",
    "Iced Mint",
    "Dark Chocolate Cake",
    "Cake Pops",
    "Lamb with Fresh and Dried Cherries",
    "红烧鱼块",
    "清蒸鱼配米饭",
]


def candidates(wanted):
    book = Phrasebook(TITLES)
    gains = book.shares(wanted)
    found = Grammar(book, TITLES).candidates(range(len(TITLES)), lambda words: book.expected_cider(words, gains))
    return list(map(book.spell, found))


def test_a_title_is_a_name_and_its_sides():
    assert parse("Ropa Vieja (Beef) With Rice & Black Beans") == (
        ("ropa", "vieja"),
        (("with", "rice"), ("with", "black", "beans")),
    )
    assert parse("(Untitled)") == (("untitled",), ())
    assert parse("") == ((), ())


@pytest.mark.parametrize("title", ["Chilled Pea Soup with Feta and Mint", "Chocolate Cake", "红烧鱼块配米饭"])
def test_parts_of_several_titles_make_a_new_one(title):
    assert candidates(title)[0] == title


@pytest.mark.parametrize("title", ["Dark Chocolate Cake Pops", "Pea Soup Cake", "Lamb with Fresh", "Lamb with Brown"])
def test_no_title_joins_two_dishes_or_stops_short(title):
    assert title not in candidates(title)


def test_a_near_twin_gives_way_to_another_dish():
    merits = {("chilled", "pea", "soup"): 1.0, ("pea", "soup"): 0.9, ("green", "curry"): 0.8}
    assert varied(list(merits), merits.get, 2) == [("chilled", "pea", "soup"), ("green", "curry")]


def test_a_food_is_as_likely_as_the_fitting_recipes_hold_it():
    titles = ["Pea Soup", "Easy Peas", "Ham Soup", "Easy Ham"]
    foods = TitleFoods(foods_of(titles, [["pea", "ham"], ["pea"], ["ham"], ["ham", "salt"]]))
    presence = foods.presence(np.array([9.0, 9, 0, 0]), ["peas", "ham", "soup", "easy"])
    assert presence == pytest.approx({"peas": 1, "ham": 0.5}, abs=0.05)
