import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

AMOUNTS = {
    "1½ cups flour": (1.5, None, "cup"),
    "1 1/2 tsp. salt": (1.5, None, "teaspoon"),
    "1-1/2 T sugar": (1.5, None, "tablespoon"),
    "2-3 large carrots": (2, 3, None),
    "2 to 3 lbs potatoes": (2, 3, "pound"),
    "1,5 kg Mehl": (1.5, None, "kilogram"),
    "1,000 g flour": (1000, None, "gram"),
    "1 (14 oz) can tomatoes": (1, None, "can"),
    "2 x 400g tins chickpeas": (2, None, "can"),
    "1 cup plus 2 tablespoons milk": (1.125, None, "cup"),
    "1 lb 4 oz beef": (1.25, None, "pound"),
    "500 g to 1 kg mussels": (500, 1000, "gram"),
    "1 kg 500 g beef": (1.5, None, "kilogram"),
    "1 000 g flour": (1000, None, "gram"),
    "500g-1kg beef": (500, 1000, "gram"),
    "面粉 1,000克": (1000, None, "gram"),
    "half a dozen eggs": (6, None, None),
    "a pinch of salt": (1, None, "pinch"),
    "a few sprigs thyme": (None, None, "sprig"),
    "2 cloves of garlic": (2, None, "clove"),
    "3 garlic cloves": (3, None, "clove"),
    "6 cloves": (6, None, None),
    "4 stalks celery": (4, None, "stalk"),
    "4 strips of bacon": (4, None, "strip"),
    "1 pound cake": (1, None, None),
    "1 rib roast": (1, None, None),
    "Juice of 2 lemons": (2, None, None),
    "Flour - 200 g": (200, None, "gram"),
    "flour (200 g)": (200, None, "gram"),
    "1/2 metric cup (~125ml) water": (0.5, None, "cup"),
    "5 spice powder": (None, None, None),
    "salt to taste": (None, None, None),
    "半斤五花肉": (0.5, None, "斤"),
    "猪肉 一斤二两": (1.2, None, "斤"),
    "两勺半生抽": (2.5, None, "勺"),
    "面粉二百五十克": (250, None, "gram"),
    "七八根香菜": (7, 8, "根"),
    "糖 10-15g": (10, 15, "gram"),
    "洋葱 4分之1个": (0.25, None, "个"),
    "三文鱼 两片": (2, None, "片"),
    "十三香 适量": (None, None, None),
}


@pytest.mark.parametrize(("line", "amount"), AMOUNTS.items())
def test_line_gives_its_amount(vocabulary, line, amount):
    assert vocabulary.read(line).amount == amount


@pytest.mark.parametrize(
    ("line", "grams"),
    [("1.5 kg beef", 1500), ("2 oz butter", 56.699), ("半斤肉", 250), ("2 fl oz milk", None), ("2 eggs", None)],
)
def test_only_a_weight_gives_grams(vocabulary, line, grams):
    assert vocabulary.read(line).amount.grams == grams


PIECES = [
    *("0", "1", "12", "1/0", "3/4", "½", ".5", "²", "٣", ",", ".", "-", "(", ")"),
    *("to", "x", "a", "half", "dozen", "plus", "minus", "lb", "oz", "cup", "egg"),
    *("半", "两", "十", "零", "分之", "又", "斤", "克", "盐"),
]


@settings(max_examples=400)
@given(st.builds(str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(PIECES), max_size=8)))
def test_any_amount_is_finite_and_a_range_rises(vocabulary, line):
    low, high, _ = vocabulary.read(line).amount
    assert low is None or 0 <= low < math.inf
    assert high is None or low < high < math.inf
