import re

from pipelines import flow
from pipelines.models.retraining import decide, is_overdue
from pipelines.reporting.trends import trends
from pipelines.store import notices
from pipelines.upkeep.garbage import collect_garbage

TRAINED = '[train]\ndefault_models = ["cca", "nearest"]\n'


def test_models_are_trained_again_once_enough_has_changed_or_time_has_passed(served, grow, configure):
    workspace = configure(TRAINED)
    key = grow(workspace, 1, ["train"]).key
    assert (decide(workspace, key, False, None), is_overdue(workspace, key)) == (False, False)
    assert decide(workspace, key, True, None) and decide(workspace, key, False, ["cca"])
    assert decide(configure(f"{TRAINED}[airflow]\nretrain_days = 0"), key, False, None)
    assert decide(configure('[train]\ndefault_models = ["cca", "devise"]'), key, False, None)

    workspace = configure(TRAINED)
    assert not decide(workspace, key := grow(workspace, 2, ["train"] * 2).key, False, None)
    notices.record_failure(workspace, failed := notices.TaskRun("retrain", "monday", "report", -1), "No space.")
    assert decide(workspace, key, False, None)
    notices.clear_failure(workspace, failed)
    assert decide(workspace, grow(workspace, 3, ["train"] * 2).key, False, None), "small changes add up"


def test_the_report_plots_versions_that_gc_has_deleted(served, grow):
    grow(served, 1)
    for seed in (2, 3):
        report = flow.retrain(served, (dataset := grow(served, seed)).key, ["cca"])
        collect_garbage(served, delete=True)
    _, plots = trends(served, dataset.key)
    assert [plots["Rows"][""][number] + plots["Rejects"][""][number] for number in (1, 2, 3, 4)] == [64, 68, 72, 76]
    assert (list(plots["Test MRR"]["cca"]), list(plots["Test CIDEr-D"]["nearest"])) == ([1, 3, 4], [1])
    shown = re.findall(r'alt="([^"]*) over the versions"', report.page.read_text())
    assert shown == ["Rows", "Rejects", "Coverage", "Test MRR", "Test CIDEr-D"]
