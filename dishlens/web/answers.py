"""What the answers of several documented routes share."""

from collections.abc import Sequence
from typing import Any

from pipelines.serving.inference import Match, RecipeFinder
from pydantic import BaseModel, Field

from dishlens.web.uploads import MAX_UPLOAD


class Answer(BaseModel):
    model: str = Field(description="The model that answered.")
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
        400: "The file is not a usable photo, or there is no such model or recipe.",
        409: "The workspace is not ready, as when no model is trained. The message says what to run.",
        413: f"The request is over {MAX_UPLOAD // 2**20} MiB.",
        422: "A field is missing, unknown or out of range.",
    }.items()
}


def photo_path(recipe_id: str) -> str:
    return f"/api/recipes/{recipe_id}/photo"


def results_of(finder: RecipeFinder, matches: Sequence[Match]) -> list[Result]:
    best = finder.named([match.id for match in matches])
    return [
        Result(**vars(match), ingredients=ingredients, url=url, photo=photo_path(match.id))
        for match, ingredients, url in zip(matches, best.column("ingredients"), best.column("url"), strict=True)
    ]
