"""CIDEr and CIDEr-D (Vedantam, Zitnick and Parikh) on tokenised titles, from 0 to 10."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from training.metrics.ngrams import ORDERS, Ngram, Tokens, count_ngrams

_SCALE = 10
_LENGTH_SIGMA = 6


class _Vector(NamedTuple):
    """A title's n-grams of one order, weighted by TF-IDF."""

    weights: dict[Ngram, float]
    title_length: int


_Overlap = Callable[[_Vector, _Vector], float]


def corpus_cider(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> float:
    """The mean cosine between the TF-IDF n-gram vectors of a title and of its references."""
    return _SCALE * fmean(fmean(_similarities(candidates, references, n, _dot)) for n in ORDERS)


def corpus_cider_d(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> float:
    """CIDEr in which repeating a word earns nothing and a wrong length costs. The COCO toolkit calls this CIDEr."""
    return _SCALE * fmean(fmean(_similarities(candidates, references, n, _guarded_dot)) for n in ORDERS)


def each_cider_d(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> list[float]:
    """Each title's CIDEr-D, with n-grams weighted by all the references. Their mean is the corpus's."""
    orders = (_similarities(candidates, references, n, _guarded_dot) for n in ORDERS)
    return [_SCALE * fmean(title) for title in zip(*orders, strict=True)]


def _dot(written: _Vector, truth: _Vector) -> float:
    return sum(weight * truth.weights.get(ngram, 0) for ngram, weight in written.weights.items())


def _guarded_dot(written: _Vector, truth: _Vector) -> float:
    clipped = sum(min(written.weights.get(ngram, 0), weight) * weight for ngram, weight in truth.weights.items())
    return clipped * math.exp(-((written.title_length - truth.title_length) ** 2) / (2 * _LENGTH_SIGMA**2))


def _similarities(
    candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]], n: int, overlap: _Overlap
) -> list[float]:
    photos_with = Counter(
        ngram for truths in references for ngram in {ngram for truth in truths for ngram in count_ngrams(truth, n)}
    )

    def weigh(title: Tokens) -> _Vector:
        counts = count_ngrams(title, n).items()
        weights = {ngram: count * math.log(len(references) / photos_with.get(ngram, 1)) for ngram, count in counts}
        return _Vector(weights, len(title))

    return [
        fmean(_cosine(written, weigh(truth), overlap) for truth in truths)
        for written, truths in zip(map(weigh, candidates), references, strict=True)
    ]


def _cosine(written: _Vector, truth: _Vector, overlap: _Overlap) -> float:
    norms = math.hypot(*written.weights.values()) * math.hypot(*truth.weights.values())
    return overlap(written, truth) / norms if norms else 0.0
