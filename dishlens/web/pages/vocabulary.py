"""Search the vocabulary, see the commonest unmatched names, and look at one entry."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from dishlens.web.layout import CurrentWorkspace, Slice, render
from ingredient_normalization.facts.values import ALLERGENS
from pipelines.vocabulary.curation.effects import in_words
from pipelines.vocabulary.curation.history import history
from pipelines.vocabulary.curation.lookup import UnknownName, completions, find, search
from pipelines.vocabulary.curation.view import open_view

router = APIRouter()


@router.get("/vocabulary")
def entries(
    request: Request, workspace: CurrentWorkspace, q: str = "", unmatched: bool = False, page: int = 1
) -> Response:
    view = open_view(workspace)
    table = Slice.of([entry for entry in search(view, q) if not (unmatched and entry.listed)], page)
    proposed = {doubt.name: proposal.into for proposal in view.queue for doubt in proposal.doubts} if unmatched else {}
    return render(
        request, "vocabulary.html", table=table, q=q, unmatched=unmatched, proposed=proposed, coverage=view.coverage
    )


@router.get("/vocabulary/entry")
def entry(request: Request, workspace: CurrentWorkspace, name: str) -> Response:
    try:
        found = find(open_view(workspace), name)
    except UnknownName as error:
        raise HTTPException(404, str(error)) from error
    records = [record for record in history(workspace) if record.decision in found.decisions]
    return render(request, "entry.html", found=found, facts=in_words(found.facts), records=records, allergens=ALLERGENS)


@router.get("/api/names")
def names(workspace: CurrentWorkspace, q: str = "") -> dict[str, Any]:
    view = open_view(workspace)
    found = (
        {"name": name, "spelling": spelling, "recipes": view.entries[name].recipes if name in view.entries else 0}
        for name, spelling in completions(view, q).items()
    )
    return {"names": list(found)}
