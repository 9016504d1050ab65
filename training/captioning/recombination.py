"""Write a new title from the phrases of known ones.

The likeliest known title is often right about the dish and wrong about its trimmings. So each phrase (n-gram) of the
likely titles is judged by itself, and the title is the chain of phrases with the best expected CIDEr.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from training.metrics.ngrams import ORDERS, Ngram, count_ngrams
from training.tokens import detokenize, is_chinese, tokenize

LIKELY_TITLES = 40
SHARPNESSES = (0.7, 0.35, 1.4)
CLUES = len(SHARPNESSES) + 7
BEAM_WIDTH = 10
MOST_WORDS = 10
RAREST = 1000  # A phrase that is rarer than one title in so many weighs no more.
SEAM_DISCOUNT = 0.9  # For every three words in a row that no known title has. Without it titles run on.
STEM = 5
OPENING_SHARE = 0.1
CLOSING_SHARE = 0.3


def phrases_of(words: Sequence[str]) -> list[Ngram]:
    return [phrase for n in ORDERS for phrase in count_ngrams(words, n)]


def likely_titles(logits: np.ndarray) -> np.ndarray:
    return np.argsort(-logits, kind="stable")[:LIKELY_TITLES]


def may_follow(words: Ngram, word: str, known: Container[Ngram]) -> bool:
    """No word is said twice, nor with its plural. A Chinese character may be, where a known title does so."""
    if is_chinese(word) and (*words[-2:], word) in known:
        return True
    return word[:STEM].rstrip("s") not in (each[:STEM].rstrip("s") for each in words)


class Phrasebook:
    """Known titles, and what they say of phrases: how telling each is, where it may stand, and how it is spelt."""

    def __init__(self, titles: Sequence[str]) -> None:
        words = [tuple(tokenize(title)) for title in titles]
        self.as_written = dict(zip(words, titles, strict=True))
        self.numbers: dict[Ngram, int] = {}
        rows = [[self.numbers.setdefault(phrase, len(self.numbers)) for phrase in phrases_of(each)] for each in words]
        self.phrases, self.of_title = list(self.numbers), [np.array(row, dtype=int) for row in rows]
        places = np.concatenate(self.of_title), np.repeat(np.arange(len(rows)), list(map(len, rows)))
        self.incidence = sparse.csr_array((np.ones(len(places[0])), places), (len(self.phrases), len(rows)))
        self.counts = self.incidence.sum(axis=1)
        self.weights = np.log(np.minimum(RAREST, 1 + len(titles) / self.counts))
        self.openings = Counter(each[:1] for each in words)
        self.closings = Counter(ending for each in words for ending in {each[-1:], each[-2:]})
        spellings = Counter(word.strip(',.:;!?"“”()*') for title in titles for word in title.split())
        self.spellings = {word.lower(): word for word, _ in reversed(spellings.most_common())}

    def weight(self, phrase: Ngram) -> float:
        return float(self.weights[self.numbers[phrase]]) if phrase in self.numbers else math.log(RAREST)

    def shares(self, title: str) -> dict[Ngram, float]:
        """The title as CIDEr sees it: its phrases' weights, scaled to a unit vector for each length of phrase."""
        words, shares = tokenize(title), {}
        for n in ORDERS:
            weights = {phrase: self.weight(phrase) for phrase in count_ngrams(words, n)}
            shares.update({phrase: weight / math.hypot(*weights.values()) for phrase, weight in weights.items()})
        return shares

    def clues(self, logits: np.ndarray) -> tuple[list[Ngram], np.ndarray]:
        """The phrases of the titles that fit a photo best, and a row of figures on each. The first two matter most."""
        likely = likely_titles(logits)
        numbers, votes = np.unique(np.concatenate([self.of_title[row] for row in likely]), return_counts=True)
        phrases, holders, counts = [self.phrases[n] for n in numbers], self.incidence[numbers], self.counts[numbers]
        chances = np.exp(np.outer(logits - logits.max(), SHARPNESSES))
        log_chances = np.log(holders @ (chances / chances.sum(axis=0)) + 1e-4)
        mean_fit = holders @ ((logits - logits.mean()) / (logits.std() + 1e-6)) / counts
        of_phrase = dict(zip(phrases, log_chances[:, 0].tolist(), strict=True))
        weakest_word = [min(of_phrase[word,] for word in phrase) for phrase in phrases]
        lengths = np.array([len(phrase) for phrase in phrases])
        columns = [lengths, log_chances, mean_fit, np.log(counts), np.log(votes), weakest_word, lengths == 1]
        return phrases, np.column_stack([*columns, self.weights[numbers]]).astype(np.float32)

    def expected_cider(self, words: Ngram, gains: Mapping[Ngram, float]) -> float:
        """Up to a factor, given each phrase's expected share of the true title."""
        total = 0.0
        for n in ORDERS[: len(words)]:
            weighed = [(self.weight(phrase), gains.get(phrase, 0)) for phrase in count_ngrams(words, n)]
            total += sum(weight * gain for weight, gain in weighed) / math.hypot(*(each[0] for each in weighed))
        return total

    def spell(self, words: Ngram) -> str:
        return self.as_written.get(words) or detokenize(self.spellings.get(word, word) for word in words)

    def compose(self, gains: Mapping[Ngram, float]) -> str:
        """The best title, given each phrase's expected share of the true one. Empty if none can be formed."""

        @cache
        def merit(words: Ngram) -> float:
            seams = sum(phrase not in self.numbers for phrase in count_ngrams(words, 3))
            return self.expected_cider(words, gains) * SEAM_DISCOUNT**seams

        following = defaultdict(list)
        for word, after in (phrase for phrase in gains if len(phrase) == 2):
            following[word].append(after)
        chains: list[Ngram] = [phrase for phrase in gains if len(phrase) == 1 and self.may_open(phrase)]
        whole: list[Ngram] = []
        for _ in range(MOST_WORDS):
            chains = heapq.nlargest(BEAM_WIDTH, chains, key=merit)
            whole += [chain for chain in chains if self._may_close(chain)]
            chains = [(*each, word) for each in chains for word in following[each[-1]] if may_follow(each, word, gains)]
        return self.spell(max(whole, key=merit)) if whole else ""

    def may_open(self, word: Ngram) -> bool:
        return bool((self.openings[word] + 1) / (self.counts[self.numbers[word]] + 2) >= OPENING_SHARE)

    def _may_close(self, words: Ngram) -> bool:
        share = (self.closings[words[-1:]] + 0.5) / (self.counts[self.numbers[words[-1:]]] + 1)
        return words[-2:] in self.closings and bool(share >= CLOSING_SHARE)
