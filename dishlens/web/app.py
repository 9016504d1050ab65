"""Put the pages together. A new page is a module in `pages`, named here and in `layout.NAVIGATION`."""

from importlib.metadata import version
from operator import attrgetter
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from dishlens.web import monitoring, photo_api, recipe_api
from dishlens.web.answers import FAILURES
from dishlens.web.background import Builder
from dishlens.web.guard import Guard
from dishlens.web.layout import failure
from dishlens.web.pages import dataset, decisions, docs, excluding, home, rebuild, report, review, search, vocabulary
from dishlens.web.uploads import SizeLimit
from pipelines.errors import DishlensError, UsageError
from pipelines.store.photos import PhotoError
from pipelines.store.workspace import Workspace

PAGES = (home, dataset, excluding, review, vocabulary, decisions, rebuild, search, report, docs)
READ_ONLY_PAGES = (search, docs)


def create_app(workspace: Workspace, token: str | None = None) -> FastAPI:
    """With a `token`, every visitor must show it. Without one, only requests addressed to loopback are answered."""
    # FastAPI's own documentation pages load from a CDN.
    app = FastAPI(title="dishlens", version=version("dishlens"), docs_url=None, redoc_url=None)
    app.state.workspace = workspace
    app.state.builder = Builder(workspace)
    app.state.has_token = bool(token)
    app.add_middleware(SizeLimit)
    app.add_middleware(Guard, token=token)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(monitoring.router, include_in_schema=False)
    for api in (photo_api, recipe_api):
        app.include_router(
            api.router, prefix="/api", responses=FAILURES, generate_unique_id_function=attrgetter("name")
        )
    if workspace.read_only:
        app.add_api_route("/", lambda: RedirectResponse("/search"), include_in_schema=False)
    for page in READ_ONLY_PAGES if workspace.read_only else PAGES:
        app.include_router(page.router, include_in_schema=False)  # Their routes serve them alone, and may change.
    for kind in (DishlensError, HTTPException, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return failure(request, error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        return failure(request, 422, "; ".join(problems))
    if isinstance(error, OSError):
        return failure(request, 500, f"The workspace cannot be read or written: {error.strerror or error}.")
    return failure(request, 400 if isinstance(error, UsageError | PhotoError) else 409, str(error))
