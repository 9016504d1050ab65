from itertools import product

import pytest
import torch

from training.captioning.beam import END, _topk, beam_search
from training.captioning.consensus import TEMPERATURE, consensus_title, sample_titles

WORDS, LONGEST = 4, 4


def tiny_model(seed):
    """A random recurrent model over END and three words, and first states for twelve photos."""
    random = torch.Generator().manual_seed(seed)
    embedding, recurrence, output, states = (
        torch.randn(shape, generator=random) for shape in [(WORDS, 6), (6, 6), (6, WORDS), (12, 6)]
    )

    def step(words, state):
        state = torch.tanh(embedding[words] + state @ recurrence)
        return (state @ output).log_softmax(dim=-1), state

    return step, states


def log_probability(step, state, title):
    total, state = 0.0, state[None]
    for word, following in zip([END, *title], [*title, END], strict=True):
        log_p, state = step(torch.tensor([word]), state)
        total += log_p[0, following].item()
    return total


@pytest.mark.parametrize("penalty", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_a_beam_wide_enough_finds_what_exhaustive_search_finds(seed, penalty):
    step, states = tiny_model(seed)
    titles = [list(words) for n in range(1, LONGEST + 1) for words in product(range(1, WORDS), repeat=n)]
    expected = [
        max(titles, key=lambda title: log_probability(step, state, title) / (len(title) + 1) ** penalty)
        for state in states
    ]
    assert len(set(map(tuple, expected))) > 2
    assert beam_search(step, states, 3**LONGEST, LONGEST, penalty) == expected


def test_a_narrow_beam_misses_some_of_them():
    step, states = tiny_model(0)
    assert beam_search(step, states, 1, LONGEST) != beam_search(step, states, 3**LONGEST, LONGEST)


@pytest.mark.parametrize("width", [1, 2, 20])
def test_a_batch_gets_the_titles_that_each_photo_gets_alone(width):
    step, states = tiny_model(5)
    alone = [beam_search(step, state[None], width, 8, 0.5)[0] for state in states]
    assert beam_search(step, states, width, 8, 0.5) == alone


def test_samples_follow_the_model_whatever_the_batch():
    step, states = tiny_model(0)
    samples = sample_titles(step, states, 2000, 40)
    expected = (step(torch.tensor([END]), states[3:4])[0][0] / TEMPERATURE).softmax(dim=0)
    assert (samples[3, :, 0].bincount(minlength=WORDS) / 2000).tolist() == pytest.approx(expected.tolist(), abs=0.04)
    assert (sample_titles(step, states[3:4], 2000, 40)[0] == samples[3]).all(dim=1).float().mean() > 0.99


def test_the_title_that_shares_most_with_the_samples_wins():
    samples = torch.tensor([[1, 3, END], [2, 4, END], [1, 2, END], [1, 5, END], [END, END, END]])
    assert consensus_title([6], samples, torch.ones(7)) == [1, 2]
    assert consensus_title([6], samples[-1:], torch.ones(7)) == [6]


@pytest.mark.parametrize("columns", [30, 64 * 80, 64 * 80 + 63])
def test_the_largest_by_chunks_are_the_largest(columns):
    values = torch.randn(6, columns, generator=torch.Generator().manual_seed(0))
    values[0, -20:] += 9
    values[1, :20] += 9
    torch.testing.assert_close(_topk(values, 20), tuple(values.topk(20)))


@torch.no_grad()
def test_nic_searches_with_the_cell_that_it_trained(make_pairs, make_model):
    model = make_model("nic", make_pairs(40))
    words, state = torch.tensor([3, 2, 3, END]), torch.randn(4, 2, 32)
    torch.testing.assert_close(model.advance_by_ids(words, state), model.advance(model.embedding(words), state))
