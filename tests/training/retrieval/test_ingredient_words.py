from dataclasses import replace

import numpy as np
import pytest
import torch

from training.model import Run
from training.registry import MODELS
from training.retrieval import ingredient_words
from training.retrieval.ingredient_words import term_matrix

NAMES = ["apple", "beef", "corn", "duck", "egg", "fig", "ginger", "ham", "kale", "lime", "mint", "oat"]


def named(pairs, names):
    return replace(pairs, all_recipes=replace(pairs.all_recipes, names=names))


def with_bits(pairs, bits, names):
    packed = np.packbits(bits, axis=1)
    return replace(pairs, all_recipes=replace(pairs.all_recipes, packed=packed, size=len(names), names=names))


def test_a_rare_name_is_only_its_words_or_characters(make_pairs, monkeypatch):
    monkeypatch.setattr(ingredient_words, "RECIPES_PER_USE", 1)
    bits = np.array([[1, 0, 1]] * 8 + [[0, 1, 0]], np.uint8)
    recipes = with_bits(make_pairs(9), bits, ["red onion", "red wine", "鸡蛋"]).recipes
    assert term_matrix(recipes, ["onion", "red", "蛋"]).toarray().tolist() == [
        [1, 0, 1, 1, 0],
        [0, 0, 0, 1, 0],
        [0, 1, 0, 0, 1],
    ]


def test_the_map_is_linear_in_the_vector_with_the_same_terms(make_pairs, make_model):
    pairs = named(make_pairs(40), [f"{'red' if number % 2 else 'dried'} {name}" for number, name in enumerate(NAMES)])
    model = make_model("devise", pairs)
    model.prepare(pairs)
    layer = model.recipe_path
    torch.nn.init.normal_(layer.word_vectors.weight)
    terms = torch.tensor(term_matrix(pairs.recipes, model.layout["words"]).toarray()).float()
    W = terms @ torch.cat([layer.weight[:, layer.own].T, layer.word_vectors.weight[1:]])
    r = pairs.recipes.vectors(model.device)
    assert {"red", "dried"} < set(model.layout["words"])
    torch.testing.assert_close(layer(r), r @ W + layer.bias)


@pytest.mark.parametrize("name", ["cca", "devise", "san-cosine"])
def test_an_ingredient_that_training_never_saw_is_known_by_its_words(make_pairs, make_model, name):
    names, train, test = [*NAMES, *(f"fresh {each}" for each in NAMES)], make_pairs(300), make_pairs(40, seed=1)
    train = with_bits(train, np.pad(train.recipes.bits(), [(0, 0), (0, 12)]), names)
    test = with_bits(test, np.pad(test.recipes.bits(), [(0, 0), (12, 0)]), names)
    mrr = {}
    for share in (True, False):
        model = make_model(name, train, share_words=share)
        model.fit(train, train[:0], Run(name))
        mrr[share] = model.validate(test)["mrr"]
    assert mrr[True] > 0.5 > 0.25 > mrr[False]


@pytest.mark.parametrize("name", ["cca", "pls", "devise", "devise++", "san"])
def test_the_paper_preset_reads_the_plain_vector(name):
    options = MODELS[name].options("paper", {})
    assert not options.share_words
    assert not getattr(options, "ingredient_noise", 0)
    assert MODELS[name].options("gpu", {}).share_words
