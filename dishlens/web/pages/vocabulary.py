"""Search the vocabulary, see the commonest unmatched names, and look at one entry."""

from fastapi import APIRouter, HTTPException, Request, Response

from dishlens.web.layout import CurrentWorkspace, Slice, render
from pipelines.vocabulary.curation.lookup import UnknownName, find, search
from pipelines.vocabulary.curation.view import open_view

router = APIRouter()


@router.get("/vocabulary")
def entries(
    request: Request, workspace: CurrentWorkspace, q: str = "", unmatched: bool = False, page: int = 1
) -> Response:
    found = [entry for entry in search(open_view(workspace), q) if not (unmatched and entry.listed)]
    return render(request, "vocabulary.html", table=Slice.of(found, page), q=q, unmatched=unmatched)


@router.get("/vocabulary/entry")
def entry(request: Request, workspace: CurrentWorkspace, name: str) -> Response:
    try:
        return render(request, "entry.html", found=find(open_view(workspace), name))
    except UnknownName as error:
        raise HTTPException(404, str(error)) from error
