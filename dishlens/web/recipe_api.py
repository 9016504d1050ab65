"""The documented routes that give recipes. Their docstrings and descriptions are the OpenAPI document."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Response
from pydantic import Field, field_validator

from dishlens.web.answers import Failure, Found, Question, Recipe, Top, origin, photo_path, results_of
from dishlens.web.layout import CurrentWorkspace
from dishlens.web.uploads import photo_response
from pipelines.serving import loaded
from pipelines.serving.finder import require_query
from pipelines.store.recipes import GENERATED_SOURCE

MISSING: dict[int | str, dict[str, Any]] = {
    404: {"model": Failure, "description": "The current dataset has no such recipe."}
}
NO_RECIPE = "The current dataset has no such recipe. Search again."

RecipeId = Annotated[str, Path(alias="id", description="The id of a recipe that a search found.")]

router = APIRouter()


class FindQuery(Question):
    words: str = Field("", max_length=1000, description="What to find, in English or Chinese.")
    with_: list[str] = Field([], alias="with", max_length=50, description="Ingredients to require, between commas.")
    without: list[str] = Field([], max_length=50, description="Ingredients to rule out, between commas.")
    like: str = Field("", max_length=200, description="The id of a recipe that the results should resemble.")
    top: Top = 5

    @field_validator("with_", "without", mode="before")
    @classmethod
    def _split_names(cls, values: list[str]) -> list[str]:
        return [name.strip() for value in values for name in re.split("[,，、]", value) if name.strip()]


class WholeRecipe(Recipe):
    ingredient_lines: list[str] = Field(description="The ingredients with their amounts, as the source wrote them.")
    instructions: list[str] = Field(description="The steps; empty where the source has none.")
    source: str = Field(description="The site or import that the recipe came from.")
    category: str | None = Field(description="The source's category for the dish, if it has one.")
    generated: bool = Field(description="Whether it is one of the demo's generated recipes.")


@router.get("/find")
def find(query: Annotated[FindQuery, Query()], workspace: CurrentWorkspace) -> Found:
    """Find recipes by words, by their ingredients, or like another. Give at least one of these."""
    wanted = query.words, query.with_, query.without, query.like or None
    require_query(*wanted)
    with loaded.recipe_finder(workspace, query.model or None) as finder:
        return Found(**origin(finder), results=results_of(finder, finder.find(*wanted, query.top)))


@router.get("/recipes/{id}", responses=MISSING)
def recipe(recipe_id: RecipeId, workspace: CurrentWorkspace) -> WholeRecipe:
    """A whole recipe, with its amounts and steps."""
    row = loaded.recipe(workspace, recipe_id)
    if row is None:
        raise HTTPException(404, NO_RECIPE)
    return WholeRecipe.model_validate(
        row | {"photo": photo_path(recipe_id), "generated": row["source"] == GENERATED_SOURCE}
    )


@router.get("/recipes/{id}/photo", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}, **MISSING})
def recipe_photo(recipe_id: RecipeId, workspace: CurrentWorkspace) -> Response:
    """A recipe's photo, as a small JPEG."""
    path = loaded.recipe_photo(workspace, recipe_id)
    if path is None:
        raise HTTPException(404, NO_RECIPE)
    return photo_response(path)
