"""Score generated titles against each photo's true titles. Scores are × 100, as the papers print them."""

from collections.abc import Sequence
from typing import Any

from training.metrics.bleu import corpus_bleu, paper_bleu
from training.metrics.cider import corpus_cider, corpus_cider_d, each_cider_d
from training.metrics.meteor import METEOR_VARIANT, mean_meteor
from training.tokens import tokenize


def score_captions(candidates: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Every caption metric, for one candidate and one or more references a photo.

    `bleu` and `bleu_paper` list BLEU-1 to 4. `unique` is the share of distinct titles, as a fraction.
    """
    written, truths = _tokenized(candidates, references)
    return {
        "bleu": [100 * score for score in corpus_bleu(written, truths)],
        "bleu_paper": [100 * score for score in paper_bleu(written, truths)],
        "meteor": 100 * mean_meteor(written, truths),
        "meteor_variant": METEOR_VARIANT,
        "cider": 100 * corpus_cider(written, truths),
        "cider_d": 100 * corpus_cider_d(written, truths),
        "unique": len({tuple(title) for title in written}) / len(written),
    }


def cider_d_by_title(written: Sequence[str], truths: Sequence[str]) -> list[float]:
    """Each title's `cider_d` against its one true title, cheap enough to run after every epoch."""
    return [100 * score for score in each_cider_d(*_tokenized(written, [[title] for title in truths]))]


def _tokenized(
    candidates: Sequence[str], references: Sequence[Sequence[str]]
) -> tuple[list[list[str]], list[list[list[str]]]]:
    if len(candidates) != len(references):
        raise ValueError(f"There are {len(candidates)} titles to score, but references for {len(references)}.")
    if len(candidates) == 0:
        raise ValueError("There are no titles to score.")
    if any(isinstance(titles, str) or len(titles) == 0 for titles in references):
        raise ValueError("Each photo needs a list of one or more reference titles.")
    return [tokenize(title) for title in candidates], [[tokenize(title) for title in titles] for titles in references]
