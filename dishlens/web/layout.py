"""What all pages share: the workspace, the templates, the navigation and the way that failures are shown."""

import json
import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Protocol
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from pipelines.store.workspace import Workspace

NAVIGATION = {
    "/": "Home",
    "/dataset": "Dataset",
    "/review": "Review",
    "/vocabulary": "Vocabulary",
    "/decisions": "Decisions",
    "/search": "Search",
    "/report": "Report",
    "/docs": "API",
}
READ_ONLY_NAVIGATION = {path: NAVIGATION[path] for path in ("/search", "/docs")}
ROWS_PER_PAGE = 50

_templates = Environment(
    loader=PackageLoader("dishlens.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["number"] = "{:,}".format
_templates.filters["query"] = partial(urlencode, doseq=True)
_templates.filters["fields"] = json.loads
_templates.tests["link"] = lambda url: (url or "").lower().startswith(("http://", "https://"))


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


CurrentWorkspace = Annotated[Workspace, Depends(_workspace)]


class Sliceable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Any: ...


@dataclass(frozen=True)
class Slice:
    """One page of a long table. A number past the end gives the last page."""

    rows: Any
    number: int
    last: int
    total: int

    @classmethod
    def of(cls, rows: Sliceable, number: int) -> "Slice":
        last = max(1, math.ceil(len(rows) / ROWS_PER_PAGE))
        number = min(max(1, number), last)
        return cls(rows[(number - 1) * ROWS_PER_PAGE : number * ROWS_PER_PAGE], number, last, len(rows))


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A page. Its template extends layout.html, and all values in it are escaped."""
    section = "/" + request.url.path.split("/")[1]
    navigation = READ_ONLY_NAVIGATION if request.app.state.workspace.read_only else NAVIGATION
    page = _templates.get_template(template).render(navigation=navigation, section=section, **values)
    return HTMLResponse(page.encode(errors="replace"), status)


def failure(request: Request, status: int, message: str) -> Response:
    """`{"error": message}` under /api/, and a page elsewhere."""
    if request.url.path.startswith("/api/"):
        return Response(json.dumps({"error": message}), status, media_type="application/json")
    query = [(name, value) for name, value in request.query_params.multi_items() if name != "token"]
    return render(request, "failure.html", status, message=message, asks_for_token=status == 401, query=query)
