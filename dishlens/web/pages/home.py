"""The state of the workspace, and the next step."""

from fastapi import APIRouter, Request, Response

from dishlens.web.layout import CurrentWorkspace, render
from pipelines.dataset import exclusions
from pipelines.features.audit.schema import latest_audit
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.status import workspace_status

router = APIRouter()


@router.get("/")
def page(request: Request, workspace: CurrentWorkspace) -> Response:
    state = workspace_status(Workspace(workspace.root))  # The settings may have changed since the server started.
    dataset, audit = DatasetVersion.current(workspace), latest_audit(workspace)
    return render(
        request,
        "home.html",
        state=state,
        rejected=sum(dataset.summary["rejected"].values()) if dataset else 0,
        excluded=len(exclusions.in_force(workspace)),
        suspects=audit and audit.summary["suspects"],
    )
