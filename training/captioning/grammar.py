"""Titles in the form that cooks give them: the name of one dish, and perhaps what it is served with.

A name ends in its dish, as in "Chilled Pea Soup". It grows leftwards, a word at a time, and only as the known names of
that same dish do, so it cannot run into a second dish. A side, as in "with Mint", is taken whole from a known title.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from training.captioning.recombination import Phrasebook, may_follow
from training.metrics.ngrams import Ngram
from training.tokens import tokenize

BEAM_WIDTH = 8
MOST_NAME_WORDS = 6
MOST_SIDE_WORDS = 4
NAMES_WITH_SIDES = 4
VARIETY = 0.5
CONJUNCTIONS = frozenset({"and", "&", "or", "of", "de", "a", "the", "的"})

_ASIDE = regex.compile(r"\s*(?:[(（\[【].*?[)）\]】]|[:：|—].*)")
_JOINT = regex.compile(r"\s(with|in|on|over)\s|(?<=\p{Han})(配)(?=\p{Han})", regex.IGNORECASE)
_AND = regex.compile(r",?\s(?:and|&)\s|[,、]|(?<=\p{Han})和", regex.IGNORECASE)


class Parsed(NamedTuple):
    name: Ngram
    sides: tuple[Ngram, ...]  # Each with its joint: ("with", "mint")


def parse(title: str) -> Parsed:
    name, *rest = (part for part in _JOINT.split(_ASIDE.sub("", title) or title) if part is not None)
    joint, sides = (rest[0].lower(), map(tokenize, _AND.split(rest[1]))) if len(rest) > 1 else ("", [])
    return Parsed(tuple(tokenize(name)), tuple((joint, *side) for side in sides if 0 < len(side) <= MOST_SIDE_WORDS))


class Grammar:
    def __init__(self, book: Phrasebook, titles: Sequence[str]) -> None:
        self.book, self.titles = book, [parse(title) for title in titles]
        self.sides = {side for title in self.titles for side in title.sides if side[-1:] in book.closings}
        self.before: dict[tuple[str, str], set[str]] = defaultdict(set)  # By dish and word
        for name, _ in self.titles:
            for first, second in pairwise(name):
                self.before[name[-1], second].add(first)

    def candidates(self, likely: Iterable[int], merit: Callable[[Ngram], float]) -> list[Ngram]:
        """Titles from the words of the likely known ones, best first."""
        titles = [self.titles[row] for row in likely if self.titles[row].name]
        names = heapq.nlargest(BEAM_WIDTH, self._names(titles, merit), key=merit)
        pieces = ((side[0], *side[start:]) for title in titles for side in title.sides for start in range(1, len(side)))
        sides = heapq.nlargest(BEAM_WIDTH, dict.fromkeys(side for side in pieces if side in self.sides), key=merit)
        served = [name + side for name in names[:NAMES_WITH_SIDES] for side in sides if _is_new(name, side[1:])]
        twice = [
            (*title, "and", *side[1:])
            for title in heapq.nlargest(2, served, key=merit)
            for side in sides
            if side[0] == "with" and "with" in title and _is_new(title, side[1:])
        ]
        return sorted(dict.fromkeys(names + served + twice), key=merit, reverse=True)

    def _names(self, titles: Sequence[Parsed], merit: Callable[[Ngram], float]) -> list[Ngram]:
        words = dict.fromkeys(word for title in titles for part in (title.name, *title.sides) for word in part)
        names = dict.fromkeys(title.name for title in titles)
        chains: list[Ngram] = list(dict.fromkeys(name[-1:] for name in names))
        for _ in range(MOST_NAME_WORDS - 1):
            longer = (
                (word, *chain)
                for chain in chains
                for word in sorted(self.before.get((chain[-1], chain[0]), set()) & words.keys())
                if self._may_precede(word, chain)
            )
            chains = heapq.nlargest(BEAM_WIDTH, longer, key=merit)
            names.update(dict.fromkeys(chain for chain in chains if self._may_open(chain)))
        return list(names)

    def _may_precede(self, word: str, name: Ngram) -> bool:
        """A conjunction joins only what a known title joins, and no one's name is borrowed."""
        is_joined = name[0] not in CONJUNCTIONS or (word, *name[:2]) in self.book.numbers
        return word != "'s" and is_joined and may_follow(name, word, ())

    def _may_open(self, name: Ngram) -> bool:
        return name[0] not in CONJUNCTIONS and self.book.may_open(name[:1])


def varied(ranked: Sequence[Ngram], merit: Callable[[Ngram], float], count: int) -> list[Ngram]:
    """Good titles that share few words, by maximal marginal relevance. The encoder cannot tell near twins apart."""
    chosen, left = list(ranked[:1]), list(ranked[1:])

    def worth(title: Ngram) -> float:
        shared = max(len({*title} & {*other}) / len({*title, *other}) for other in chosen)
        return merit(title) * (1 - VARIETY * shared)

    while left and len(chosen) < count:
        chosen.append(max(left, key=worth))
        left.remove(chosen[-1])
    return chosen


def _is_new(title: Ngram, words: Ngram) -> bool:
    said = tuple(part for word in title for part in word.split("-"))
    return all(may_follow(said, part, ()) for word in words for part in word.split("-"))
