"""The review page: proposals, answered from the keyboard."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from dishlens.web.layout import CurrentWorkspace, render
from dishlens.web.pages.decisions import Batch, Name
from pipelines.store.kinds import VocabularyVersion
from pipelines.vocabulary.curation.answering import answer
from pipelines.vocabulary.curation.view import open_view

router = APIRouter()


class Answers(Batch):
    into: Name


class Questions(BaseModel):
    """Names and their proposed foods, which a page has kept from an earlier version's queue."""

    carried: list[tuple[Name, Name]] = Field([], max_length=5000)


@router.get("/review")
def page(request: Request, workspace: CurrentWorkspace) -> Response:
    return render(request, "review.html", is_built=VocabularyVersion.current(workspace) is not None)


@router.get("/api/queue")
def queue(workspace: CurrentWorkspace, answered: bool = False) -> Response:
    view = open_view(workspace)
    return JSONResponse({"queue": [proposal.as_json() for proposal in (view.proposals if answered else view.queue)]})


@router.post("/api/settled")
def settled(questions: Questions, workspace: CurrentWorkspace) -> Response:
    view = open_view(workspace)
    asked = [(doubt.name, proposal.into) for proposal in view.proposals for doubt in proposal.doubts]
    found = {name: vars(each) for name, into in [*asked, *questions.carried] if (each := view.settling(name, into))}
    return JSONResponse({"settled": found, "coverage": view.coverage})


@router.post("/api/answers")
def take_answers(answers: Answers, workspace: CurrentWorkspace) -> dict[str, Any]:
    return {"outcomes": list(map(asdict, answer(workspace, answers.into, answers.signed())))}
