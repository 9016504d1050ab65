"""The review page: doubtful merges, answered from the keyboard."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from dishlens.web.layout import CurrentWorkspace, render
from pipelines.vocabulary.curation.view import open_view

router = APIRouter()


@router.get("/review")
def page(request: Request) -> Response:
    return render(request, "review.html")


@router.get("/api/queue")
def queue(workspace: CurrentWorkspace) -> Response:
    return JSONResponse({"queue": list(map(asdict, open_view(workspace).queue))})
