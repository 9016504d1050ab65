"""Choose the title that agrees best with the others that the model might write.

The likeliest title stakes everything on one dish. The one that shares most rare words with the model's own samples
is, on average, closer to the truth.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from training.captioning.beam import END, Step

TEMPERATURE = 0.7


def sample_titles(step: Step, state: Tensor, count: int, max_words: int) -> Tensor:
    """(rows of `state`, count, max_words + 1), padded with END. A sample that does not end is all END.

    Every row uses the same random numbers, so a photo's samples do not depend on its batch.
    """
    rows, device = len(state), state.device
    draws = torch.rand(max_words + 1, count, generator=torch.Generator().manual_seed(0)).repeat(1, rows).to(device)
    titles = torch.full((rows * count, max_words + 1), END, device=device)
    going, words = torch.arange(rows * count, device=device), titles[:, 0].clone()
    state = state.repeat_interleave(count, dim=0)
    for position, draw in enumerate(draws):
        log_p, state = step(words, state)
        cumulative = (log_p / TEMPERATURE).softmax(dim=-1).cumsum(dim=-1)
        words = torch.searchsorted(cumulative, draw[going, None] * cumulative[:, -1:])[:, 0]
        titles[going, position] = words
        going, state, words = (each[words != END] for each in (going, state, words))
    titles[going] = END
    return titles.unflatten(0, (rows, count))


def consensus_title(proposal: list[int], samples: Tensor, weights: Tensor) -> list[int]:
    """Of `proposal` and the samples, the title whose weighted words have the greatest cosine with the samples'."""
    titles = torch.cat([torch.full_like(samples[:1], END), samples])
    titles[0, : len(proposal)] = torch.tensor(proposal)
    counts = weights.new_zeros(len(titles), len(weights)).scatter_add_(1, titles, torch.ones_like(titles).float())
    counts[:, END] = 0
    vectors = normalize(counts * weights)
    cosines = (vectors * (counts == 1)) @ vectors[1:].T  # A word that is said twice earns nothing.
    cosines[1:].fill_diagonal_(0)
    return [word for word in titles[cosines.sum(dim=1).argmax()].tolist() if word != END]
