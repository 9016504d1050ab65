import gzip
import json
import random
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingredient_normalization.building import build
from ingredient_normalization.words.lexicon import bundled_lexicon

PIECES = (  # noqa: SIM905
    "1 ½ 2-3 400g 2% x2 cup of a and or , ; : ( ) / - . & ® for plus with juice zest chopped fresh dried ground large "
    "red salt pepper peppers chicken stock cloves leaves half tomatos zorblat zorblatt crème 両 ねぎ 적 &amp; <b> 🍅 "
    "两勺 适量 半 个 片 的 和 或 、 葱 姜 蒜 油 五花肉 新鲜 切 生抽 金针姑 雞蛋 （ 【 】 # \n"
).split(" ")
recipe_like = st.builds(str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(PIECES), max_size=8))
any_text = st.text(st.characters(exclude_categories=()))


def test_every_listed_name_normalises_to_itself(vocabulary):
    names = set(bundled_lexicon().foods.values())
    assert len(names) > 3000
    assert [name for name in names if vocabulary.normalize(name) != [name]] == []


@settings(max_examples=1500)
@given(recipe_like | any_text)
def test_any_text_gives_names_that_normalise_to_themselves(vocabulary, line):
    for name in vocabulary.normalize(line):
        assert name.strip() == name != ""
        assert vocabulary.normalize(name) == [name]


@pytest.mark.parametrize(
    "piece", [*"(1-/,的一片和葱 <&", "1 ", "a-", "salt and ", "red or ", "一个", "葱和", "盐加加加", "\ufdfa", "(a"]
)
def test_a_huge_repetitive_line_is_answered(vocabulary, piece):
    assert len(vocabulary.normalize(piece * 100_000 + "盐")) < 10


@settings(max_examples=5)
@given(st.lists(st.lists(recipe_like, max_size=5), min_size=10, max_size=30), st.randoms(use_true_random=False))
def test_shuffled_recipes_give_the_same_vocabulary(recipes, rng):
    assert_same_when_shuffled(recipes, rng)


def test_real_recipes_give_the_same_vocabulary_when_shuffled_and_its_names_are_settled(real_data):
    recipes = []
    for corpus in ("yummly", "xiachufang"):
        with gzip.open(real_data / "ingredients" / f"{corpus}_recipes.jsonl.gz", "rt", encoding="utf-8") as file:
            recipes += [json.loads(row)["ingredients"] for row in islice(file, 1500)]
    built = assert_same_when_shuffled(recipes, random.Random(0))
    names = [entry.name for entry in built.review.entries]
    assert len(names) > built.vocabulary.size
    assert [name for name in names if built.vocabulary.normalize(name) != [name]] == []


def assert_same_when_shuffled(recipes, rng):
    shuffled = [rng.sample(lines, len(lines)) for lines in rng.sample(recipes, len(recipes))]
    first, second = (build(corpus, bundled_lexicon(), max_size=50) for corpus in (recipes, shuffled))
    assert first.review == second.review
    assert first.vocabulary.as_json() == second.vocabulary.as_json()
    return first
