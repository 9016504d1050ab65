import pytest

from ingredient_normalization.errors import LineError
from ingredient_normalization.words.lexicon import Lexicon, bundled_lexicon
from ingredient_normalization.words.word_lists import bundled_texts


@pytest.mark.parametrize(
    ("written", "entry", "how"),
    [
        ("anchovies", "anchovy", "spelling"),
        ("butter milk", "buttermilk", "spelling"),
        ("aubergine", "eggplant", "synonym"),
        ("aubergine dip", "eggplant dip", "synonym"),
        ("pepper black", "black pepper", "word order"),
        ("cinamon", "cinnamon", "typo"),
        ("chikcen breast", "chicken breast", "typo"),
        ("choped onion", "onion", "typo"),
        ("番茄", "西红柿", "synonym"),
        ("杏鲍咕", "杏鲍菇", "typo"),
    ],
)
def test_merges_and_says_how(built_from, written, entry, how):
    match = built_from({"eggplant dip": 2, written: 1}).vocabulary.resolve(written)
    assert (match.name, match.how) == (entry, how)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("beet", "beef"),
        ("batter", "butter"),
        ("unmarinated artichokes", "marinated artichokes"),
        ("harina", "farina"),
        ("chocolate milk", "milk chocolate"),
        ("bread soda", "soda bread"),
        ("pepper jelly", "black pepper jelly"),
        ("生抽", "老抽"),
        ("鸡汁", "鸡翅"),
        ("咸虾", "鲜虾"),
        ("辣椒籽", "辣椒仔"),
        ("油酥", "酥油"),
    ],
)
def test_keeps_lookalikes_apart_even_when_one_is_far_commoner(built_from, first, second):
    vocabulary = built_from({first: 1, second: 200}).vocabulary
    assert [] != vocabulary.normalize(first) != vocabulary.normalize(second)


def test_the_corpus_decides_between_unlisted_spellings(built_from):
    assert built_from({"zorblat": 30, "zorblatt": 1}).vocabulary.normalize("zorblatt") == ["zorblat"]
    assert built_from({"zorblat": 1, "zorblatt": 30}).vocabulary.normalize("zorblat") == ["zorblatt"]


def test_an_unclear_merge_is_queued_instead(built_from):
    built = built_from({"zorblat": 30, "2 zorblatts": 20})
    (proposal,) = built.review.queue
    (doubt,) = proposal.doubts
    assert built.vocabulary.size == 2
    assert (proposal.into, doubt.name, doubt.recipes, doubt.examples) == ("zorblat", "zorblatts", 20, ["2 zorblatts"])
    assert "too often" in doubt.reason


def test_merges_do_not_chain(built_from):
    vocabulary = built_from({"zorblat": 100, "zorblut": 4, "zorblux": 1}).vocabulary
    assert vocabulary.normalize("zorblut") == ["zorblat"]
    assert vocabulary.normalize("zorblux") == ["zorblux"]


def test_bundled_lists_give_no_alias_two_owners():
    assert [str(collision) for collision in bundled_lexicon().collisions] == []


def test_own_lists_outrank_the_bundled_ones():
    text = "zorblat = blat\nbasil = king's herb\nscallion = green onion\naubergine\nsquash = zucchini"
    lexicon = Lexicon(bundled_texts(), {"en/foods/ours.txt": text})
    assert lexicon.find("blats") == "zorblat"
    assert lexicon.find("king's herb") == "basil"
    assert lexicon.find("spring onion") == lexicon.find("green onion") == "scallion"
    assert lexicon.find("courgette") == "squash"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("en/foods/ours.txt", "zorblat = blat\nquux = blat"),
        ("en/foods/ours.txt", "# fine\na = b = c"),
        ("en/brands.txt", "acme\nacme = acme inc"),
    ],
)
def test_a_mistake_in_a_list_is_refused_with_its_line(file, text):
    with pytest.raises(LineError, match=f"{file}, line 2"):
        Lexicon({}, {file: text})
