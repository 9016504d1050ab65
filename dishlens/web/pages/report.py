"""The latest report, framed by the navigation."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from dishlens.web.layout import CurrentWorkspace, render
from pipelines.dataset.gate.stage import page_path
from pipelines.store.kinds import Report
from pipelines.store.workspace import Workspace

# A report carries its styles and images inside it, and runs nothing.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'self'"
)

router = APIRouter()


@router.get("/report")
def page(request: Request, workspace: CurrentWorkspace) -> Response:
    return render(request, "report.html", exists=_latest(workspace) is not None)


@router.get("/report/report.html")
def file(workspace: CurrentWorkspace) -> Response:
    path = _latest(workspace)
    if path is None:
        raise HTTPException(404, "There is no report yet. Run `dishlens run`.")
    return FileResponse(path, headers={"Content-Security-Policy": REPORT_POLICY})


@router.get("/verdicts/{key}.html")
def gate_page(key: str, workspace: CurrentWorkspace) -> Response:
    """Where the report's link leads, which is relative so that it also works from the workspace's folder."""
    if not (key.isalnum() and (path := page_path(workspace, key)).is_file()):
        raise HTTPException(404, "The quality gate has no page for this dataset version.")
    return FileResponse(path, headers={"Content-Security-Policy": REPORT_POLICY})


def _latest(workspace: Workspace) -> Path | None:
    report = Report.current(workspace)
    return report.page if report and (report.page).is_file() else None
