"""Corpus BLEU-1 to 4 on tokenised titles, from 0 to 1."""

import math
from collections import Counter
from collections.abc import Sequence

from training.metrics.ngrams import ORDERS, Ngram, Tokens, count_ngrams

_END = "<end>"
# The COCO toolkit's guards against an empty count. They show when no title has four words, so we use the same.
_MATCHED_GUARD, _WRITTEN_GUARD = 1e-15, 1e-9


def corpus_bleu(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> list[float]:
    """Standard BLEU: clipped n-gram precision over the whole corpus, times the brevity penalty."""
    penalty = _brevity_penalty(candidates, references)
    return [penalty * mean for mean in _mean_precisions(candidates, references)]


def paper_bleu(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> list[float]:
    """BLEU as Hessel et al. report it: the end token is a word, and short titles pay no penalty."""
    return _mean_precisions(
        [[*candidate, _END] for candidate in candidates],
        [[[*truth, _END] for truth in truths] for truths in references],
    )


def _mean_precisions(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> list[float]:
    """For each n, the geometric mean of the precisions of orders 1 to n."""
    precisions = [_precision(candidates, references, n) for n in ORDERS]
    return [math.prod(precisions[:n]) ** (1 / n) for n in ORDERS]


def _precision(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]], n: int) -> float:
    matched = written = 0
    for candidate, truths in zip(candidates, references, strict=True):
        allowed: Counter[Ngram] = Counter()
        for truth in truths:
            allowed |= count_ngrams(truth, n)
        counts = count_ngrams(candidate, n)
        matched += (counts & allowed).total()
        written += counts.total()
    return (matched + _MATCHED_GUARD) / (written + _WRITTEN_GUARD)


def _brevity_penalty(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> float:
    written = sum(map(len, candidates))
    expected = sum(map(_closest_length, candidates, references))
    return math.exp(min(0, 1 - expected / written)) if written else 0.0


def _closest_length(candidate: Tokens, truths: Sequence[Tokens]) -> int:
    """The length of the reference nearest in length; of two equally near, the shorter."""
    return min(sorted(map(len, truths)), key=lambda length: abs(length - len(candidate)))
