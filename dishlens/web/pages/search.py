"""The search page, whose script calls the documented routes, and a recipe's page."""

import re

from fastapi import APIRouter, Request, Response, UploadFile

from dishlens.web import recipe_api
from dishlens.web.layout import CurrentWorkspace, render
from dishlens.web.uploads import MAX_UPLOAD, TOO_LARGE, as_data_url, thumbnail
from pipelines.serving import loaded
from pipelines.serving.finder import MAP_SIDE
from pipelines.store.kinds import TrainedModel
from training.registry import MODELS, TASKS

STEP_NUMBER = re.compile(r"(step )?\d+[.、:)](?!\d)", re.IGNORECASE)  # Some sources number their own steps.

router = APIRouter()


@router.get("/search")
def page(request: Request, workspace: CurrentWorkspace) -> Response:
    if not any(TrainedModel.current(workspace, task) for task in TASKS):
        return render(request, "untrained.html")
    # Elsewhere a missing map comes with advice on what to train, which nobody can follow in a bundle.
    has_maps = not workspace.read_only or any(
        MODELS[m.summary["name"]].attends for m in TrainedModel.history(workspace)
    )
    generated = loaded.is_generated(workspace)
    return render(request, "search.html", generated=generated, has_maps=has_maps, limit=MAX_UPLOAD, excess=TOO_LARGE)


@router.get("/recipes/{id}")
def recipe(request: Request, recipe_id: recipe_api.RecipeId, workspace: CurrentWorkspace) -> Response:
    whole = recipe_api.recipe(recipe_id, workspace)
    return render(request, "recipe.html", recipe=whole, is_numbered=any(map(STEP_NUMBER.match, whole.instructions)))


@router.post("/api/preview")
def preview(photo: UploadFile) -> dict[str, str]:
    """The photo as the models get it. Most browsers cannot show a HEIC file themselves."""
    return {"preview": as_data_url(thumbnail(photo.file.read(), MAP_SIDE))}
