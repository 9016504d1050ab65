"""The routes that monitors and load balancers ask."""

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from pipelines.store.workspace import MARKER, Workspace
from pipelines.upkeep.metrics import exposition

router = APIRouter()


@router.api_route("/health", methods=["GET", "HEAD"])
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.api_route("/healthz", methods=["GET", "HEAD"])
def healthz(request: Request) -> dict[str, str]:
    """As `/health`, but it also fails once the workspace is out of reach, as when its volume is gone."""
    _workspace(request)
    return {"status": "ok"}


@router.get("/metrics")
def metrics(request: Request) -> Response:
    return Response(exposition(_workspace(request)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _workspace(request: Request) -> Workspace:
    """Opened anew, as the settings may have changed since the server started."""
    if not ((root := request.app.state.workspace.root) / MARKER).is_file():
        raise HTTPException(503, "The workspace is out of reach.")
    return Workspace(root)
