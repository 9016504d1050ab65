from dataclasses import replace

import numpy as np
import pytest
import torch

from training.data import Pairs, Photos, Recipes
from training.fitting import fit_model
from training.model import Run
from training.registry import MODELS
from training.retrieval.recipe_texts import LAST_WORDS, texts_of

FOODS = ["apple", "beef", "corn", "duck", "egg", "fig", "ginger", "ham", "kale", "lime", "mint", "oat"]
KNOWN = 6  # The stand-in text encoder knows only the first foods; the others must be learnt from pairs.
LOOKS = np.linalg.qr(np.random.default_rng(0).normal(size=(24, len(FOODS) + 1)))[0].T
LIGHT = {"photo_encoder": "one", "text_encoder": "another"}


def embed(encoder, texts):
    known = np.array([[food in text.lower() for food in FOODS[:KNOWN]] for text in texts])
    return (known @ LOOKS[:KNOWN] + 8 * LOOKS[-1]).astype(np.float16)


def recipes_of(columns):
    rows = np.arange(len(next(iter(columns.values()))))
    return Recipes(rows, np.empty((len(rows), 0), np.uint8), 0, lambda key, at: [columns[key][i] for i in at], embed)


def pairs_of(count, seed, **changed):
    random = np.random.default_rng(seed)
    chosen = np.sort(random.random((count, len(FOODS))).argsort(axis=1)[:, :3], axis=1)
    names = [[FOODS[number] for number in row] for row in chosen]
    columns = {
        "title": [f"{first} pie with {second}" for first, second, _ in names],
        "ingredients": names,
        "ingredient_lines": [[f"2 cups {name}" for name in row] for row in names],
        "instructions": [[f"Serve with {row[2]}."] for row in names],
    }
    photos = LOOKS[chosen].sum(axis=1) + random.normal(scale=0.05, size=(count, 24))
    rows = np.arange(count)
    return Pairs(rows, Photos(rows, {"embedding": photos.astype(np.float16)}, embed), recipes_of(columns | changed))


def fitted(name, pairs=200, val=100, **settings):
    entry, train = MODELS[name], pairs_of(200, 0)[:pairs]
    return fit_model(entry, entry.options("cpu", settings), train, pairs_of(100, 1)[:val], Run(name))[0]


@pytest.fixture(scope="module")
def dual():
    return fitted("dual")


@pytest.fixture(scope="module")
def titler():
    return fitted("titler")


def test_training_pairs_add_to_what_the_encoders_know(dual):
    test = pairs_of(50, 2)
    untrained = fitted("dual", pairs=0).validate(test)["mrr"]
    assert 0.25 < untrained < 0.6
    assert dual.validate(test)["mrr"] > 0.8
    assert fitted("dual", **LIGHT).validate(test)["mrr"] > 0.8


def test_titles_without_photos_teach_what_other_words_mean(monkeypatch):
    """Five pairs show too little, and the test's titles say nothing. The 200 training titles must do."""
    monkeypatch.setattr("training.retrieval.head.FEWEST_TITLES", 200)
    test = pairs_of(50, 2, title=["Pie"] * 50)
    without, learnt = (fitted("dual", pairs=5, val=0, title_regression=each).validate(test)["mrr"] for each in (0, 1))
    assert learnt > 1.3 * without
    monkeypatch.setattr("training.retrieval.head.FEWEST_TITLES", 201)
    assert fitted("dual", pairs=5, val=0).validate(test)["mrr"] == without


def test_the_variant_reads_only_ingredients(dual):
    usual, other = pairs_of(20, 2), pairs_of(20, 2, title=["corn"] * 20, instructions=[["Add ham."]] * 20)
    variant = dual.variants()["no-titles"]
    assert torch.equal(variant.build_index(usual.recipes), variant.build_index(other.recipes))
    assert not torch.allclose(dual.build_index(usual.recipes), dual.build_index(other.recipes))


@pytest.mark.parametrize("lacking", [{"title": [""] * 50}, {"instructions": [[]] * 50}])
def test_recipes_that_lack_a_part_are_still_found(dual, lacking):
    assert dual.validate(pairs_of(50, 2, **lacking))["mrr"] > 0.75


def test_a_result_depends_on_no_other_photo_or_recipe(dual, titler):
    test = pairs_of(12, 2)
    together = dual.search(test.photos, dual.build_index(test.recipes))
    alone = dual.search(test.photos[3:4], dual.build_index(test.recipes[5:6]))
    assert alone[0, 0] == pytest.approx(together[3, 5], abs=1e-3)
    assert titler.caption(test.photos) == [titler.caption(photo)[0] for photo in test.photos.batches(1)]


def test_titles_fit_their_photos_and_vary(titler):
    test = pairs_of(40, 2)
    titles = titler.caption(test.photos)
    shown = zip(titles, test.recipes.column("ingredients"), strict=True)
    assert np.mean([title.split()[0] in names for title, names in shown]) > 0.9
    assert len(set(titles)) > 15
    shuffled = replace(test, all_photos=test.all_photos[::-1])
    assert titler.validate(test)["cider_d"] > 3 * titler.validate(shuffled)["cider_d"]


def test_the_encoder_chooses_among_the_candidates(titler):
    photos = pairs_of(2, 2).photos
    photos.arrays["embedding"][:] = LOOKS[:2]
    assert titler._choose(photos, [{"beef pie": 1.0, "apple pie": 1.0}] * 2) == ["apple pie", "beef pie"]


def test_without_candidates_a_title_needs_no_text_encoder():
    photos = replace(pairs_of(3, 2).photos, embed=None)
    assert all(" pie" in title for title in fitted("titler", val=0, candidates=0).caption(photos))


@pytest.mark.parametrize("settings", [{}, LIGHT])
def test_two_pairs_without_validation_data_are_enough(settings):
    test = pairs_of(3, 2)
    dual = fitted("dual", pairs=2, val=0, **settings)
    assert np.isfinite(dual.search(test.photos, dual.build_index(test.recipes))).all()
    assert all(fitted("titler", pairs=2, val=0, candidates=3, **settings).caption(test.photos))


def test_the_encoder_reads_the_end_of_the_steps():
    steps = [["Heat the oven. " * 40, "Top with\nmint."], ["先烧水。" * 40, "撒上葱花"], []]
    english, chinese, none = texts_of(recipes_of({"instructions": steps}), "steps")
    assert english.endswith("Top with mint.") and len(english.split()) == LAST_WORDS
    assert chinese.endswith("撒上葱花") and len(chinese) <= LAST_WORDS + 1
    assert none == ""
