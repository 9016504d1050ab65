"""The documented routes that take a photo. Their docstrings and descriptions are the OpenAPI document."""

from functools import cached_property
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Request, UploadFile
from pydantic import BaseModel, Field, field_validator

from dishlens.web.answers import Answer, Found, Question, Top, origin, results_of
from dishlens.web.layout import CurrentWorkspace
from dishlens.web.uploads import as_data_url
from pipelines.errors import UsageError
from pipelines.serving import loaded


class PhotoForm(Question):
    photo: UploadFile = Field(description="JPEG, HEIC, PNG, WebP, AVIF, GIF, BMP, TIFF or PSD.")

    @field_validator("photo", mode="before")
    @classmethod
    def _require_file(cls, photo: Any) -> Any:
        if isinstance(photo, str):
            raise ValueError("this is text, not a file; with curl, write -F photo=@FILE")
        return photo

    @cached_property
    def content(self) -> bytes:
        return self.photo.file.read()


class SearchForm(PhotoForm):
    top: Top = 5


class ExplainForm(PhotoForm):
    recipe: str = Field(max_length=200, description="The id of a recipe that a search found.")


class PhotoAnswer(Answer):
    dish: bool | None = Field(description="Whether the photo shows food; null if no trained model can tell.")


class FoundByPhoto(Found, PhotoAnswer):
    pass


class Ingredient(BaseModel):
    name: str = Field(description="A canonical name.")
    probability: float = Field(description="From 0 to 1.")


class Guessed(PhotoAnswer):
    ingredients: list[Ingredient] = Field(description="Likeliest first.")


class Titled(PhotoAnswer):
    caption: str = Field(description="The written title.")


class Explained(PhotoAnswer):
    layers: list[str] = Field(description="For each attention layer, the lit photo as a JPEG in a data URL.")


async def _refuse_query(request: Request) -> None:
    """It would be ignored without a word."""
    if name := next(iter(request.query_params), None):
        raise UsageError(f"Send `{name}` as a form field, not in the address; with curl, write -F {name}=VALUE.")


router = APIRouter(dependencies=[Depends(_refuse_query)])


@router.post("/search")
def search(form: Annotated[SearchForm, File()], workspace: CurrentWorkspace) -> FoundByPhoto:
    """Rank the dataset's recipes for a photo."""
    with loaded.recipe_finder(workspace, form.model or None) as finder:
        (matches,) = finder.search([form.content], form.top)
        return FoundByPhoto(**origin(finder), dish=matches[0].dish, results=results_of(finder, matches))


@router.post("/caption")
def caption(form: Annotated[PhotoForm, File()], workspace: CurrentWorkspace) -> Titled:
    """Write a title for a photo."""
    with loaded.title_writer(workspace, form.model or None) as writer:
        (title,) = writer.caption([form.content])
        return Titled(**origin(writer), dish=title.dish, caption=title)


@router.post("/ingredients")
def ingredients(form: Annotated[PhotoForm, File()], workspace: CurrentWorkspace) -> Guessed:
    """Name the ingredients that a photo probably holds."""
    with loaded.recipe_finder(workspace, form.model or None) as finder:
        guesses = [
            Ingredient(name=each.name, probability=each.probability)
            for each in next(finder.ingredients([form.content]))
        ]
        return Guessed(**origin(finder), dish=finder.shows_food([form.content])[0], ingredients=guesses)


@router.post("/explain")
def explain(form: Annotated[ExplainForm, File()], workspace: CurrentWorkspace) -> Explained:
    """Show where a model looks in a photo for a recipe. If it has no attention, a trained model that has answers."""
    with loaded.recipe_finder(workspace, form.model or None) as finder:
        layers = [as_data_url(layer) for layer in finder.explain(form.content, form.recipe)]
        return Explained(**origin(finder.explainer), dish=finder.shows_food([form.content])[0], layers=layers)
