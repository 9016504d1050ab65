"""Write an evaluation up as one HTML page."""

import logging
from pathlib import Path
from typing import Any

from pipelines.models.promotions import open_promotions
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import DatasetVersion, Evaluation, Report
from pipelines.store.workspace import Workspace

log = logging.getLogger(__name__)


def write_report(workspace: Workspace, evaluation_key: str) -> Report:
    evaluation = Evaluation.get(workspace, evaluation_key)
    earlier = _of_last_version(workspace, evaluation)
    with open_promotions(workspace) as promotions:
        serving = promotions.serving()

    def write(folder: Path) -> dict[str, Any]:
        from pipelines.reporting.run_report import render_report
        from pipelines.reporting.trends import record_scores

        record_scores(workspace)
        Report(folder).page.write_text(render_report(workspace, evaluation, earlier, serving), encoding="utf-8")
        return {}

    promoted = {task: [change.version, change.when] for task, change in serving.items()}
    spec = Spec(Report, 6, {"evaluation": evaluation.key, "earlier": earlier and earlier.key, "promoted": promoted})
    report = artifacts.ensure(workspace, spec, write)
    report.make_current(workspace)
    return report


def update_report(workspace: Workspace) -> None:
    """Let the current report, if there is one, name the models that are now in use."""
    if (old := Report.current(workspace)) and (new := write_report(workspace, old.inputs["evaluation"])) != old:
        log.info("The report is now %s", new.page)


def _of_last_version(workspace: Workspace, evaluation: Evaluation) -> Evaluation | None:
    """The last evaluation before this one that was of another dataset version."""
    history = Evaluation.history(workspace)
    for earlier in reversed(history[: history.index(evaluation)]):
        key = earlier.inputs["dataset"]
        if key != evaluation.inputs["dataset"] and DatasetVersion.find(workspace, key):
            return earlier
    return None
