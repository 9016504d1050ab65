"""Guess from English and Chinese titles what kind of dish a recipe is, and which recipes are the same dish."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

import regex
import simplemma

from training.tokens import is_chinese, tokenize

# The Dice coefficient at which two names are one dish: "chocolate layer cake" is a "chocolate cake" (.8), and
# "carrot cake" is not (.5).
_SAME_DISH = 0.6

_ASIDE = regex.compile(r"[(（\[【][^)）\]】]*[)）\]】]|#[^#]*#")
_SUBTITLE = regex.compile(r"[:|—–]|\s-\s")
_CHINESE_SERIES = regex.compile(r"[:：|｜—–-]")
_CHINESE_REMARK = regex.compile(r"[,，!！。~～]")
_CHINESE_FILLER = regex.compile(r"的?(家常)?做法|自制|家常|简易版?")

_SIDE_DISH_WORDS = frozenset({"with", "in", "on", "over", "for", "from", "à", "al", "alla", "au", "aux", "con", "en"})
_FILLER_WORDS = frozenset({"&", "'s", "a", "and", "best", "classic", "easy", "my", "of", "our", "recipe", "the"})
# Endings that name no dish without the character before them: 牛肉, 饺子, 土豆, 蛋糕, 吐司.
_VAGUE_ENDINGS = frozenset("子儿头肉丝片块丁条仁菜瓜豆果干骨腐糕司奇治拉")


class _Dish(NamedTuple):
    category: str
    words: frozenset[str]


def title_category(title: str) -> str | None:
    """The last word of the dish's name, such as `soup` or `汤`. A title without words has none."""
    dish = _dish(title)
    return dish.category if dish else None


def same_dishes(titles: Sequence[str], wanted: Iterable[int]) -> dict[int, set[int]]:
    """For each wanted index, the indices of the other titles that have its category and most of its words."""
    dishes = {index: dish for index, dish in enumerate(map(_dish, titles)) if dish}
    members = defaultdict(list)
    for index, dish in dishes.items():
        members[dish.category].append(index)
    return {
        index: {other for other in members[dishes[index].category] if _alike(dishes[index], dishes[other])} - {index}
        for index in dishes.keys() & wanted
    }


def is_right_title(written: str, title: str, ingredient_lines: Iterable[str]) -> bool:
    """Whether a written title names a recipe's own dish, and nothing that its title and ingredients lack."""
    ours, theirs = _dish(written), _dish(title)
    known = {word for text in (title, *ingredient_lines) for word in _lemmas(tokenize(text))}
    is_supported = set(_lemmas(tokenize(written))) <= known | _SIDE_DISH_WORDS
    return bool(ours and theirs and ours.category == theirs.category and _alike(ours, theirs) and is_supported)


def _alike(first: _Dish, second: _Dish) -> bool:
    return 2 * len(first.words & second.words) / (len(first.words) + len(second.words)) >= _SAME_DISH


def _dish(title: str) -> _Dish | None:
    # Brackets hold a remark, unless the whole name is in them.
    return _named_dish(_ASIDE.sub(" ", title)) or _named_dish(title)


def _named_dish(title: str) -> _Dish | None:
    return _chinese_dish(title) if any(map(is_chinese, title)) else _english_dish(title)


def _english_dish(title: str) -> _Dish | None:
    """The name comes before any subtitle, and before what the dish is served with."""
    tokens = next(filter(None, map(tokenize, _SUBTITLE.split(title))), [])
    name = [*tokens[:1], *takewhile(lambda token: token not in _SIDE_DISH_WORDS, tokens[1:])]
    words = _lemmas(name)
    return _Dish(words[-1], frozenset(words)) if words else None


def _lemmas(tokens: Iterable[str]) -> list[str]:
    parts = [part for token in tokens for part in token.split("-") if part not in _FILLER_WORDS]
    return [simplemma.lemmatize(part, lang="en").lower() for part in parts]


def _chinese_dish(title: str) -> _Dish | None:
    """The name follows any series title (宝宝辅食—奶香饼干), and comes before any remark."""
    names = (
        "".join(filter(is_chinese, clause))
        for part in reversed(_CHINESE_SERIES.split(_CHINESE_FILLER.sub("", title)))
        for clause in _CHINESE_REMARK.split(part)
    )
    name = next(filter(None, names), None)
    if name is None:
        return None
    return _Dish(name[-2:] if name[-1] in _VAGUE_ENDINGS else name[-1], frozenset(name))
