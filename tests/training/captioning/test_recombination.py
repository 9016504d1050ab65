import numpy as np
import pytest

from training.captioning.recombination import CLUES, Phrasebook
from training.metrics.cider import corpus_cider
from training.tokens import tokenize

TITLES = ["Chilled Pea Soup", "Carrot Soup with Mint", "Lamb with Mint", "BBQ Ribs", "Apple Pie", "红烧肉", "红烧鱼块"]


def test_phrases_of_several_titles_make_a_new_one():
    book = Phrasebook(TITLES)
    assert book.compose(book.shares("pea soup with mint")) == "Pea Soup with Mint"
    assert book.compose(book.shares("bbq ribs")) == "BBQ Ribs"
    assert book.compose(book.shares("红烧鱼块")) == "红烧鱼块"


def test_a_chinese_character_may_come_twice():
    book = Phrasebook([*TITLES, "蔗糖糖浆"])
    assert book.compose(book.shares("蔗糖糖浆")) == "蔗糖糖浆"


def test_a_title_does_not_stop_in_the_middle():
    book = Phrasebook(TITLES)
    assert book.compose({("lamb",): 0.5, ("with",): 0.9, ("lamb", "with"): 0.9, ("with", "mint"): 0}).endswith("Mint")


def test_shares_are_the_vectors_that_cider_compares():
    book = Phrasebook(TITLES)
    written, truth = book.shares(TITLES[1]), book.shares(TITLES[2])
    ours = 10 * sum(share * truth.get(phrase, 0) for phrase, share in written.items()) / 4
    truths = [[tokenize(title)] for title in TITLES]
    candidates = [tokenize(TITLES[1]) if title == TITLES[2] else ["none"] for title in TITLES]
    assert ours == pytest.approx(corpus_cider(candidates, truths) * len(TITLES), rel=0.2)


def test_a_phrase_that_two_fitting_titles_share_is_likelier_than_their_others():
    phrases, clues = Phrasebook(TITLES).clues(np.array([5.0, 5, 0, 0, 0, 0, 0]))
    chance = dict(zip(phrases, clues[:, 1], strict=True))
    assert clues.shape == (len(phrases), CLUES)
    assert chance["soup",] > chance["pea",] > chance["pie",]


def test_titles_without_words_give_nothing_to_compose():
    book = Phrasebook(["!!!", "🍰"])
    assert book.clues(np.zeros(2))[0] == []
    assert book.compose({}) == ""
