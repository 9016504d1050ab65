"""The n-gram counts that BLEU and CIDEr are built on."""

from collections import Counter
from collections.abc import Sequence

Tokens = Sequence[str]
Ngram = tuple[str, ...]

ORDERS = (1, 2, 3, 4)


def count_ngrams(tokens: Tokens, n: int) -> Counter[Ngram]:
    return Counter(tuple(tokens[start : start + n]) for start in range(len(tokens) - n + 1))
