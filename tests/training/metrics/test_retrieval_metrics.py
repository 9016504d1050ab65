import numpy as np
import pytest

from training.metrics.retrieval import score_bags, score_ranks, true_ranks


def test_a_tie_counts_against_the_model():
    scores = np.array([[3, 1, 2, 0], [5, 5, 1, 0], [2, 2, 2, 2]], float)
    assert true_ranks(scores).tolist() == [1, 2, 4]


def test_a_score_that_is_not_a_number_counts_against_the_model():
    assert true_ranks(np.array([[np.nan, 0, 0], [np.nan, 1, 0]])).tolist() == [3, 2]


def test_figures_of_known_ranks():
    metrics = score_ranks(np.array([1, 2, 10, 200]), gallery=1000)
    assert metrics["mrr"] == pytest.approx((1 + 1 / 2 + 1 / 10 + 1 / 200) / 4)
    assert (metrics["queries"], metrics["gallery"], metrics["median_rank"]) == (4, 1000, 6)
    assert [metrics["recall"][k] for k in ("1", "5", "10", "100")] == [0.25, 0.5, 0.75, 0.75]
    assert metrics["chance"]["mrr"] == pytest.approx(0.007485, abs=1e-6)
    assert metrics["chance"]["recall"]["10"] == 0.01


def test_the_interval_of_a_recall_is_that_of_a_proportion():
    interval = score_ranks(np.repeat([1, 50], 500), gallery=1000)["intervals"]["recall"]["10"]
    margin = 1.96 * (0.25 / 1000) ** 0.5
    assert interval == pytest.approx([0.5 - margin, 0.5 + margin], abs=0.005)


@pytest.mark.parametrize(
    ("pairs", "bags"), [(999, {}), (1000, {"1000": 1}), (1001, {"1000": 10}), (12_000, {"1000": 10, "10000": 10})]
)
def test_bags_are_drawn_where_the_split_can_fill_them(pairs, bags):
    drawn = []

    def ranks_in(rows):
        drawn.append(frozenset(rows))
        return np.full(5, len(drawn))

    results = score_bags(ranks_in, pairs)
    assert {size: result["bags"] for size, result in results.items()} == bags
    assert [len(rows) for rows in set(drawn) if len(rows) == 1000] == [1000] * bags.get("1000", 0)
    if bags:
        assert results["1000"]["median_rank"] == (1 + bags["1000"]) / 2
        assert results["1000"]["chance"]["recall"]["10"] == 0.01
