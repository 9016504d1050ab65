from dataclasses import replace

import pytest

from pipelines.upkeep import notices

FAILED = notices.TaskRun("retrain", "monday", "train", 2)


@pytest.mark.parametrize(
    ("success", "stays"),
    [
        (FAILED, False),
        (replace(FAILED, run="tuesday", index=0), False),
        (replace(FAILED, index=0), True),
        (replace(FAILED, run="tuesday", task="features"), True),
    ],
)
def test_a_notice_stays_until_its_task_succeeds(workspace, success, stays):
    notices.record_failure(workspace, FAILED, "No space left on device")
    notices.clear_failure(workspace, success)
    assert [notice["cause"] for notice in notices.failures(workspace)] == ["No space left on device"] * stays
