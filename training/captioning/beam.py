"""Beam search over a whole batch at once."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

END = 0  # It also starts a title.
CHUNK = 64

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def beam_search(step: Step, state: Tensor, width: int, max_words: int, length_penalty: float = 0) -> list[list[int]]:
    """The best sequence of 1 to `max_words` words for each row of `state`, without its END.

    `step(words, state)` gives the next word's log-probabilities and the next state, a row for each row, in new tensors.
    A sequence's score is its log-probability, END included, divided by its length to the power `length_penalty`.
    """
    count, device = len(state), state.device
    best = torch.full((count, max_words), END, device=device)
    best_score = torch.full((count,), -math.inf, device=device)
    active = torch.arange(count, device=device)  # The A inputs whose best may still improve
    words = torch.full((count, 1, 1), END, device=device)  # (A, beams, 1 + length)
    totals = torch.zeros(count, 1, device=device)  # (A, beams)

    for length in range(max_words + 1):
        log_p, state = step(words[..., -1].flatten(), state)
        log_p = log_p.unflatten(0, totals.shape).add_(totals[..., None])  # (A, beams, vocabulary)
        if length:
            score, beam = (log_p[..., END] / (length + 1) ** length_penalty).max(dim=1)
            better = score > best_score[active]
            best_score[active[better]] = score[better]
            best[active[better], :length] = words[better, beam[better], 1:]
        log_p[..., END] = -math.inf
        totals, choice = _topk(log_p.flatten(1), min(width, log_p[0].numel()))

        # A log-probability only falls, so this bounds the score of anything that is still to come.
        improvable = (totals[:, 0] / (max_words + 1) ** length_penalty > best_score[active]).nonzero()
        if not len(improvable):
            break
        kept = improvable[:, 0]
        parent, word = choice[kept] // log_p.shape[2], choice[kept] % log_p.shape[2]
        words = torch.cat([words[improvable, parent], word[..., None]], dim=2)
        state = state.unflatten(0, log_p.shape[:2])[improvable, parent].flatten(0, 1)
        active, totals = active[kept], totals[kept]
    return [[word for word in row if word != END] for row in best.tolist()]


def _topk(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row. They lie in the chunks with the largest maxima, and a maximum is far quicker to find."""
    chunks = values.shape[1] // CHUNK
    if chunks < 4 * count:
        return values.topk(count)
    places = torch.arange(values.shape[1], device=values.device)
    promising = values[:, : chunks * CHUNK].unflatten(1, (chunks, CHUNK)).amax(dim=2).topk(count, sorted=False).indices
    rest = places[chunks * CHUNK :].expand(len(values), -1)
    candidates = torch.cat([(promising[..., None] * CHUNK + places[:CHUNK]).flatten(1), rest], dim=1)
    largest, chosen = values.gather(1, candidates).topk(count)
    return largest, candidates.gather(1, chosen)
