"""What several documented routes share."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from dishlens.web.uploads import MAX_UPLOAD
from pipelines.serving import loaded
from pipelines.serving.finder import Match, RecipeFinder
from pipelines.serving.predictor import Predictor

Top = Annotated[int, Field(ge=1, le=100, description="How many recipes to give, up to 100.")]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str = Field("", max_length=100, description="A model's name or version. Else the promoted one.")


class Answer(BaseModel):
    model: str = Field(description="The model that answered.")
    model_version: str = Field(description="Its version, which a request may give as its model.")
    generated: bool = Field(description="Whether the dataset has the demo's generated recipes.")


class Recipe(BaseModel):
    id: str = Field(description="The recipe's id in the dataset.")
    title: str = Field(description="The name of the dish.")
    ingredients: list[str] = Field(description="Canonical names.")
    url: str | None = Field(description="The recipe's own page, if it has one.")
    photo: str = Field(description="The path of the recipe's photo on this server.")


class Result(Recipe):
    score: float = Field(description="Higher is better. Only one model's scores can be compared.")


class Found(Answer):
    results: list[Result] = Field(description="Best first.")


class Failure(BaseModel):
    error: str = Field(description="The cause, and what to do.")


FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": text}
    for status, text in {
        400: "The file is not a usable photo, or there is no such model, recipe or ingredient.",
        409: "The workspace is not ready, as when no model is trained. The message says what to run.",
        413: f"The request is over {MAX_UPLOAD // 2**20} MiB.",
        422: "A field is missing, unknown or out of range.",
    }.items()
}


def origin(predictor: Predictor) -> dict[str, Any]:
    """The fields of `Answer`."""
    generated = loaded.is_generated(predictor.workspace)
    return {"model": predictor.name, "model_version": predictor.version, "generated": generated}


def photo_path(recipe_id: str) -> str:
    return f"/api/recipes/{recipe_id}/photo"


def results_of(finder: RecipeFinder, matches: Sequence[Match]) -> list[Result]:
    best = finder.named([match.id for match in matches])
    return [
        Result(**vars(match), ingredients=ingredients, url=url, photo=photo_path(match.id))
        for match, ingredients, url in zip(matches, best.column("ingredients"), best.column("url"), strict=True)
    ]
