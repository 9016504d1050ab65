import torch

from training.encoders.token_merging import Schedule, merge


def test_a_schedule_keeps_its_share_of_the_tokens():
    schedule = Schedule(first=3, span=5 / 12, kept=0.5)
    assert schedule.counts(196, 12) == [0, 0, 0, 25, 22, 20, 16, 15, 0, 0, 0, 0]
    assert sum(schedule.counts(256, 24)) == 128
    assert schedule.counts(196, 2) == [0, 0]


def test_the_most_alike_tokens_become_their_weighted_mean():
    keys = torch.tensor([[[1.0, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0.1, 0]]])
    tokens, sizes = torch.tensor([[[8.0], [1], [2], [4]]]), torch.tensor([[1.0, 1, 1, 3]])
    merged, sizes = merge(tokens, sizes, keys, torch.ones(1, 4), 1)
    assert (merged.flatten().tolist(), sizes.tolist()) == ([1, 2, 5], [[1, 1, 4]])


def test_tokens_that_get_attention_are_merged_last():
    keys = torch.tensor([[1.0, 0, 0], [1, 0.1, 0], [0, 0, 1], [0, 0.2, 1]]).expand(2, -1, -1)
    attention = torch.tensor([[1.0, 1, 1, 1], [9, 9, 1, 1]])
    assert merge(keys, torch.ones(2, 4), keys, attention, 1)[1].tolist() == [[2, 1, 1], [1, 1, 2]]
