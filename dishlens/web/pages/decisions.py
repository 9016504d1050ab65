"""All decisions, and the routes by which every page foresees, takes and undoes them."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from dishlens.web.layout import CurrentWorkspace, Slice, render
from ingredient_normalization.curation.decisions import Action, Decision
from pipelines.vocabulary.curation import deciding, undoing
from pipelines.vocabulary.curation.effects import foresee
from pipelines.vocabulary.curation.history import history
from pipelines.vocabulary.curation.journal import DecisionsRefused

Name = Annotated[str, Field(max_length=600)]

router = APIRouter()


class Statement(BaseModel):
    action: Action
    name: Name
    other: Name = ""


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


class Choices(BaseModel):
    """The answers that a curator can choose from, each as its decisions."""

    answers: list[Annotated[list[Statement], Field(min_length=1, max_length=5000)]] = Field(max_length=10)


@router.get("/decisions")
def listing(request: Request, workspace: CurrentWorkspace, q: str = "", force: bool = False, page: int = 1) -> Response:
    records = [record for record in history(workspace, q) if record.in_force or not force]
    in_force = sum(record.in_force for record in records)
    return render(request, "decisions.html", table=Slice.of(records, page), q=q, force=force, in_force=in_force)


@router.post("/api/effects")
def effects(choices: Choices, workspace: CurrentWorkspace) -> dict[str, Any]:
    def effect(answer: list[Statement]) -> dict[str, Any]:
        try:
            return {"text": foresee(workspace, [Decision(**said.model_dump()) for said in answer]), "refused": False}
        except DecisionsRefused as refusal:
            return {"text": refusal.problems[0], "refused": True}

    return {"effects": list(map(effect, choices.answers))}


@router.post("/api/decisions")
def decide(batch: Batch, workspace: CurrentWorkspace) -> dict[str, Any]:
    """`recorded` leaves out what was decided already, so undoing it never cancels another curator's decision."""
    return {"recorded": list(map(asdict, deciding.decide(workspace, batch.signed(), may_build=False)))}


@router.post("/api/undo")
def undo(batch: Undoing, workspace: CurrentWorkspace) -> dict[str, Any]:
    decisions = [Decision(**said.model_dump()) for said in batch.decisions]
    return {"recorded": list(map(asdict, undoing.undo(workspace, decisions, batch.who.strip() or "anonymous")))}
