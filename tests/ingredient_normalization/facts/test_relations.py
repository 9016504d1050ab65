import pytest

from ingredient_normalization.facts import shipped_facts
from ingredient_normalization.facts.relations import Relations

relations = Relations(shipped_facts())


@pytest.mark.parametrize(
    ("food", "held", "free"),
    [
        ("nuts", "pesto, marzipan, almond milk, peanut oil, pine nut, walnut loaf, 核桃", "nutmeg, coconut, doughnut"),
        ("cheese", "brie, smoked gouda, 马苏里拉, cheese ravioli, brie baguette", "butter, tofu"),
        ("奶酪", "brie, 马苏里拉", "milk"),
        ("dairy", "ghee, white chocolate, 淡奶油", "coconut milk, almond milk, cream of tartar, egg"),
        ("eggs", "mayonnaise, brioche, 蛋清", "eggplant"),
        ("pork", "bacon, lard, prosciutto, 五花肉", "turkey bacon, beef"),
        ("meat", "chicken broth, gelatin, suet, 培根", "salmon, fish sauce, veggie burger, 肉桂"),
        ("fish", "worcestershire sauce, anchovy, 鱼露", "shrimp, 鱼香"),
        ("shellfish", "oyster sauce, 虾皮", "salmon, oyster mushroom"),
        ("sulphites", "red wine", "water"),
    ],
)
def test_ruling_a_food_out_takes_what_holds_it(food, held, free):
    assert [name for name in held.split(", ") if not relations.may_hold(name, food)] == []
    assert [name for name in free.split(", ") if relations.may_hold(name, food)] == []
