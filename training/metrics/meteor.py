"""The exact-and-stem variant of METEOR on tokenised titles, from 0 to 1.

It needs neither Java nor WordNet, so it matches no synonyms or paraphrases. It is not the COCO toolkit's METEOR 1.5.
"""

from collections.abc import Sequence
from functools import cache
from statistics import fmean
from types import SimpleNamespace

from training.metrics.ngrams import Tokens

METEOR_VARIANT = "exact-and-stem"

_NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])


def mean_meteor(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> float:
    """The mean over titles, each scored against the reference that suits it best."""
    from nltk.stem.porter import PorterStemmer
    from nltk.translate.meteor_score import meteor_score

    stemmer = SimpleNamespace(stem=cache(PorterStemmer().stem))
    return fmean(
        meteor_score(truths, candidate, stemmer=stemmer, wordnet=_NO_SYNONYMS)
        for candidate, truths in zip(candidates, references, strict=True)
    )
