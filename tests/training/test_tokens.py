import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.tokens import detokenize, tokenize


@pytest.mark.parametrize(
    ("title", "tokens"),
    [
        ('Apple, Pear, and "Cranberry" Cake!', "apple pear and cranberry cake"),
        ("Slow-Cooked Beans -- Fast", "slow-cooked beans fast"),
        ("Mom’s S'mores & Duck à l'Orange", "mom 's s'mores & duck à l'orange"),
        ("Mac 'n' Cheese™ ❤️", "mac n cheese"),
        ("CRÈME Bru\u0302le\u0301e _(Baked)_", "crème brûlée baked"),
        ("1/2 Hour Ham/Egg Pie, 2.5 Ways.", "1/2 hour ham egg pie 2.5 ways"),
        ("可乐鸡翅（ＢＢＱ版）2人份🍗", "可 乐 鸡 翅 bbq 版 2 人 份"),
        ("पनीर टिक्का", "पनीर टिक्का"),
        (" ?! ", ""),
    ],
)
def test_tokenize(title, tokens):
    assert tokenize(title) == tokens.split()


@pytest.mark.parametrize("title", ["mom's apple pie", "红烧肉", "自制 pizza 饼", ""])
def test_a_plain_title_comes_back_unchanged(title):
    assert detokenize(tokenize(title)) == title


@given(st.text("aSs1é红烧 '’-.,/&（\u0301") | st.text())
def test_a_written_title_is_scored_on_the_tokens_it_was_made_of(title):
    tokens = tokenize(title)
    assert tokenize(detokenize(tokens)) == tokens
