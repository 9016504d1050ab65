"""Put the pages together. A new page is a module in `pages`, named here and in `layout.NAVIGATION`."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from dishlens.web.guard import Guard
from dishlens.web.layout import failure
from dishlens.web.pages import decisions, report, review, vocabulary
from pipelines.errors import DishlensError, UsageError
from pipelines.workspace import Workspace

PAGES = (review, vocabulary, decisions, report)


def create_app(workspace: Workspace, token: str | None = None) -> FastAPI:
    """With a `token`, every visitor must show it. Without one, only requests addressed to loopback are answered."""
    app = FastAPI(title="dishlens", openapi_url=None)  # FastAPI's own documentation pages load from a CDN.
    app.state.workspace = workspace
    app.add_middleware(Guard, token=token)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_api_route("/health", _health, methods=["GET", "HEAD"])
    for page in PAGES:
        app.include_router(page.router)
    for kind in (DishlensError, HTTPException, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


async def _health() -> dict[str, str]:
    return {"status": "ok"}


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return failure(request, error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        return failure(request, 422, "; ".join(problems))
    if isinstance(error, OSError):
        return failure(request, 500, f"The workspace cannot be read or written: {error.strerror or error}.")
    return failure(request, 400 if isinstance(error, UsageError) else 409, str(error))
