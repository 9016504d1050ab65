from dataclasses import replace

import pytest

from pipelines.flow import clear_earlier_failures
from pipelines.store import notices
from pipelines.store.workspace import Workspace

FAILED = notices.TaskRun("retrain", "monday", "train", 2, "nic")
SHARD = notices.TaskRun("retrain", "monday", "features", 2)


@pytest.mark.parametrize(
    ("failed", "success", "stays"),
    [
        (FAILED, replace(FAILED, run="tuesday", index=0), False),
        (FAILED, replace(FAILED, run="tuesday", item="cca"), True),
        (FAILED, replace(SHARD, task="report", index=-1), True),
        (replace(FAILED, item="devise"), replace(SHARD, task="report", index=-1), False),
        (SHARD, replace(SHARD, run="tuesday", index=0), True),
        (SHARD, FAILED, False),
    ],
)
def test_a_notice_stays_until_its_work_succeeds_or_is_no_longer_wanted(workspace, failed, success, stays):
    notices.record_failure(workspace, failed, "No space left on device")
    notices.clear_failure(workspace, success)
    clear_earlier_failures(workspace, success.task)
    assert [notice["cause"] for notice in notices.failures(workspace)] == ["No space left on device"] * stays


def test_a_mistake_in_the_settings_displaces_no_other_notice(workspace):
    notices.record_failure(workspace, FAILED, "No space.")
    told(workspace)
    (file := workspace.root / "dishlens.toml").write_text("sede = 1")
    for failed in (FAILED, SHARD):
        notices.record_failure(Workspace(workspace.root), failed, "Any words.")
    assert ["sede" in cause for cause in told(workspace)] == [True]
    file.unlink()
    notices.clear_work(workspace, "gate")
    notices.record_failure(workspace, FAILED, "No space.")
    assert (told(workspace), len(notices.failures(workspace))) == ([], 1)


def told(workspace, channel="mail"):
    sent = []
    notices.tell(workspace, channel, sent.extend)
    return [notice["cause"] for notice in sent]


def test_each_channel_hears_of_a_fault_once_while_it_lasts(workspace):
    notices.record_failure(workspace, FAILED, "The gate stopped 0123456789abcdef: 80 rows.")
    assert (len(told(workspace)), told(workspace), len(told(workspace, "chat"))) == (1, [], 1)
    notices.record_failure(
        workspace, replace(FAILED, run="tuesday"), again := "The gate stopped fedcba9876543210: 7 rows."
    )
    notices.record_failure(workspace, replace(FAILED, dag="other", task="gate"), again)
    assert told(workspace) == []
    notices.record_failure(workspace, FAILED, "No space.")
    assert told(workspace) == ["No space."]
    notices.clear_failure(workspace, FAILED)
    notices.record_failure(workspace, FAILED, "No space.")
    assert told(workspace) == ["No space."]


def test_a_notice_that_could_not_be_sent_is_still_news(workspace):
    notices.record_failure(workspace, FAILED, "No space.")
    with pytest.raises(ZeroDivisionError):
        notices.tell(workspace, "mail", lambda _: 1 / 0)
    assert told(workspace) == ["No space."]
