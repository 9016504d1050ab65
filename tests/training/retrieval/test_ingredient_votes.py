from itertools import combinations

import numpy as np
import pytest

from training.data import Recipes
from training.metrics.ingredients import commonest, score_ingredients
from training.retrieval.ingredient_votes import predict_ingredients

NAMES = [["salt", "egg", "ham"], ["salt", "egg"], ["salt", "fig"], ["oat"], ["salt", "kale", "egg"]]
RECIPES = Recipes(np.arange(5), np.empty((5, 0), np.uint8), 0, lambda column, rows: [NAMES[row] for row in rows])


def test_the_best_recipes_decide_on_any_scale_of_scores():
    scores = np.array([9.0, 0, 9, 0, 0])
    found = predict_ingredients(scores, RECIPES)
    assert found == pytest.approx({"salt": 0.97, "egg": 0.52, "ham": 0.45, "fig": 0.45}, abs=0.01)
    assert predict_ingredients(scores / 100 - 3, RECIPES) == pytest.approx(found)
    assert predict_ingredients(np.zeros(1), RECIPES[3:4]) == {"oat": 1}


def test_counts_are_summed_over_photos():
    scores = score_ingredients([["a", "b"], ["c"]], [["a"], ["c", "d", "e", "f"]])
    assert scores == pytest.approx({"precision": 2 / 3, "recall": 2 / 5, "f1": 1 / 2})


def test_no_fixed_answer_beats_the_baseline():
    names = {name for each in NAMES for name in each}
    answers = (answer for size in range(1, 7) for answer in combinations(names, size))
    best = max(score_ingredients([answer] * 5, NAMES)["f1"] for answer in answers)
    assert score_ingredients([commonest(NAMES)] * 5, NAMES)["f1"] == best
