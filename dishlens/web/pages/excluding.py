"""The route by which the dataset's pages exclude recipes, and let them back in."""

from collections import defaultdict

from fastapi import APIRouter
from pydantic import BaseModel, Field

from dishlens.web.layout import CurrentWorkspace
from pipelines.dataset import exclusions

router = APIRouter()


class Change(BaseModel):
    exclude: bool
    ids: list[str] = Field(max_length=1000)
    reason: str = ""


class Signed(Change):
    who: str = Field("", max_length=200)


class Outcome(BaseModel):
    changed: list[str]
    undo: list[Change]


@router.post("/api/exclusions")
def change(asked: Signed, workspace: CurrentWorkspace) -> Outcome:
    """Undoing leaves alone what was so already, and gives each exclusion its own reason back."""
    if asked.exclude:
        changed = exclusions.exclude(workspace, asked.ids, asked.reason, asked.who)
        return Outcome(changed=changed, undo=[Change(exclude=False, ids=changed, reason="undone")])
    changed = exclusions.include(workspace, asked.ids, asked.reason, asked.who)
    reasons = {each.id: each.reason for each in exclusions.journal(workspace) if each.action == exclusions.EXCLUDE}
    by_reason = defaultdict(list)
    for recipe in changed:
        by_reason[reasons[recipe]].append(recipe)
    return Outcome(changed=changed, undo=[Change(exclude=True, ids=ids, reason=why) for why, ids in by_reason.items()])
