import json
import math

import numpy as np
import pytest
from scipy.stats import ttest_ind

from training.metrics.significance import compare_groups

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_the_three_tests_on_groups_that_do_not_overlap():
    first, second = np.array([1, 2, 3], dtype=np.float32), [4.0, 9.0, 14.0, 30.0]
    result = compare_groups(first, second)
    assert result["first"] == {"n": 3, "mean": 2.0, "std": 1.0}
    for name, equal_var in [("student", True), ("welch", False)]:
        expected = ttest_ind(first.tolist(), second, equal_var=equal_var)
        assert result[name] == pytest.approx({"statistic": expected.statistic, "p": expected.pvalue})
    assert result["mann_whitney"] == pytest.approx({"statistic": 0, "p": 2 / math.comb(7, 3)})


@pytest.mark.parametrize(
    ("first", "second", "defined"),
    [
        ([], [], []),
        ([], [1, 2], []),
        ([1], [2], ["mann_whitney"]),
        ([1], [2, 3], ["student", "mann_whitney"]),
        ([0.1] * 3, [0.1] * 7, ["mann_whitney"]),
        ([0.1] * 3, [0.7] * 3, ["mann_whitney"]),
        ([0.1] * 3, [2, 3], ["student", "welch", "mann_whitney"]),
    ],
)
def test_tiny_and_constant_groups_give_valid_json(first, second, defined):
    result = json.loads(json.dumps(compare_groups(first, second), allow_nan=False))
    assert [name for name in ("student", "welch", "mann_whitney") if result[name]["p"] is not None] == defined


def test_a_score_that_is_not_a_number_is_refused():
    with pytest.raises(ValueError, match="finite"):
        compare_groups([1, math.nan], [2, 3])
