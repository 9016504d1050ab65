"""Write an evaluation up as one HTML page."""

from pathlib import Path
from typing import Any

from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import DatasetVersion, Evaluation, Report
from pipelines.store.workspace import Workspace


def write_report(workspace: Workspace, evaluation_key: str) -> Report:
    evaluation = Evaluation.get(workspace, evaluation_key)
    earlier = _of_last_version(workspace, evaluation)

    def write(folder: Path) -> dict[str, Any]:
        from pipelines.reporting.run_report import render_report

        Report(folder).page.write_text(render_report(workspace, evaluation, earlier), encoding="utf-8")
        return {}

    spec = Spec(Report, 3, {"evaluation": evaluation.key, "earlier": earlier and earlier.key})
    report = artifacts.ensure(workspace, spec, write)
    report.make_current(workspace)
    return report


def _of_last_version(workspace: Workspace, evaluation: Evaluation) -> Evaluation | None:
    """The last evaluation before this one that was of another dataset version."""
    history = Evaluation.history(workspace)
    for earlier in reversed(history[: history.index(evaluation)]):
        key = earlier.inputs["dataset"]
        if key != evaluation.inputs["dataset"] and DatasetVersion.find(workspace, key):
            return earlier
    return None
