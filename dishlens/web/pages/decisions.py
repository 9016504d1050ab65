"""The decisions in force, and the routes by which every page takes and undoes them."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from dishlens.web.layout import CurrentWorkspace, Slice, render
from ingredient_normalization.curation.decisions import Action, Decision
from pipelines.vocabulary.curation import deciding, undoing
from pipelines.vocabulary.curation.journal import Journal

router = APIRouter()


class Statement(BaseModel):
    action: Action
    name: str = Field(max_length=600)
    other: str = Field("", max_length=600)


class Signed(Statement):
    """A decision as it was recorded."""

    who: str = ""
    when: str = ""


class Undoing(BaseModel):
    decisions: list[Signed] = Field(max_length=5000)
    who: str = Field("", max_length=200)


class Batch(BaseModel):
    decisions: list[Statement] = Field(max_length=5000)
    who: str = Field("", max_length=200)
    why: str = Field("", max_length=2000)

    @property
    def curator(self) -> str:
        return self.who.strip() or "anonymous"

    def signed(self) -> list[Decision]:
        return [Decision(**said.model_dump(), who=self.curator, why=self.why.strip()) for said in self.decisions]


@router.get("/decisions")
def standing(request: Request, workspace: CurrentWorkspace, page: int = 1) -> Response:
    return render(request, "decisions.html", table=Slice.of(Journal(workspace).standing()[::-1], page))


@router.post("/api/decisions")
def decide(batch: Batch, workspace: CurrentWorkspace) -> dict[str, Any]:
    """`recorded` leaves out what was decided already, so undoing it never cancels another curator's decision."""
    return {"recorded": list(map(asdict, deciding.decide(workspace, batch.signed())))}


@router.post("/api/undo")
def undo(batch: Undoing, workspace: CurrentWorkspace) -> dict[str, Any]:
    decisions = [Decision(**said.model_dump()) for said in batch.decisions]
    return {"recorded": list(map(asdict, undoing.undo(workspace, decisions, batch.who.strip() or "anonymous")))}
