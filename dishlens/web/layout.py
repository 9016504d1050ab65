"""What all pages share: the workspace, the templates, the navigation and the way that failures are shown."""

import json
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from pipelines.workspace import Workspace

NAVIGATION = {"/report": "Report"}

_templates = Environment(
    loader=PackageLoader("dishlens.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["number"] = "{:,}".format


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


CurrentWorkspace = Annotated[Workspace, Depends(_workspace)]


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A page. Its template extends layout.html, and all values in it are escaped."""
    section = "/" + request.url.path.split("/")[1]
    page = _templates.get_template(template).render(navigation=NAVIGATION, section=section, **values)
    return HTMLResponse(page.encode(errors="replace"), status)


def failure(request: Request, status: int, message: str) -> Response:
    """`{"error": message}` under /api/, and a page elsewhere."""
    if request.url.path.startswith("/api/"):
        return Response(json.dumps({"error": message}), status, media_type="application/json")
    return render(request, "failure.html", status, message=message, asks_for_token=status == 401)
