"""Write an evaluation up as one HTML page."""

from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError
from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact, Spec
from pipelines.store.workspace import Workspace

PAGE = "report.html"


def write_report(workspace: Workspace, evaluation_key: str) -> Artifact:
    evaluation = artifacts.get(workspace, "evaluations", evaluation_key)
    earlier = _of_last_version(workspace, evaluation)

    def write(folder: Path) -> dict[str, Any]:
        from pipelines.reporting.run_report import render_report

        (folder / PAGE).write_text(render_report(workspace, evaluation, earlier), encoding="utf-8")
        return {}

    spec = Spec("reports", 3, {"evaluation": evaluation.key, "earlier": earlier and earlier.key})
    report = artifacts.ensure(workspace, spec, write, libraries=("matplotlib",))
    artifacts.make_current(workspace, "report", report)
    return report


def require_evaluation(workspace: Workspace) -> Artifact:
    evaluation = artifacts.current(workspace, "evaluation")
    if evaluation is None:
        raise DishlensError("No model has been evaluated yet. Run `dishlens run`, or `dishlens evaluate`.")
    return evaluation


def _of_last_version(workspace: Workspace, evaluation: Artifact) -> Artifact | None:
    """The last evaluation before this one that was of another dataset version."""
    history = artifacts.history(workspace, "evaluations")
    for earlier in reversed(history[: history.index(evaluation)]):
        key = earlier.inputs["dataset"]
        if key != evaluation.inputs["dataset"] and artifacts.find(workspace, "datasets", key):
            return earlier
    return None
