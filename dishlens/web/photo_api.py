"""The documented routes that take a photo. Their docstrings and descriptions are the OpenAPI document."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field, field_validator

from dishlens.web.answers import Answer, Found, results_of
from dishlens.web.layout import CurrentWorkspace
from dishlens.web.uploads import as_data_url
from pipelines.errors import UsageError
from pipelines.serving import loaded


class PhotoForm(BaseModel):
    model_config = ConfigDict(extra="forbid")

    photo: UploadFile = Field(description="JPEG, HEIC, PNG, WebP, AVIF, GIF, BMP, TIFF or PSD.")
    model: str = Field("", max_length=100, description="A model's name or version. Else the promoted one.")

    @field_validator("photo", mode="before")
    @classmethod
    def _require_file(cls, photo: Any) -> Any:
        if isinstance(photo, str):
            raise ValueError("this is text, not a file; with curl, write -F photo=@FILE")
        return photo

    def content(self) -> bytes:
        return self.photo.file.read()


class SearchForm(PhotoForm):
    top: int = Field(5, ge=1, le=100, description="How many recipes to give, up to 100.")


class ExplainForm(PhotoForm):
    recipe: str = Field(max_length=200, description="The id of a recipe that a search found.")


class Titled(Answer):
    caption: str = Field(description="The written title.")


class Explained(Answer):
    layers: list[str] = Field(description="For each attention layer, the lit photo as a JPEG in a data URL.")


async def _refuse_query(request: Request) -> None:
    """It would be ignored without a word."""
    if name := next(iter(request.query_params), None):
        raise UsageError(f"Send `{name}` as a form field, not in the address; with curl, write -F {name}=VALUE.")


router = APIRouter(dependencies=[Depends(_refuse_query)])


@router.post("/search")
def search(form: Annotated[SearchForm, File()], workspace: CurrentWorkspace) -> Found:
    """Rank the dataset's recipes for a photo."""
    with loaded.recipe_finder(workspace, form.model or None) as finder:
        (matches,) = finder.search([form.content()], form.top)
        results = results_of(finder, matches)
    return Found(model=finder.name, generated=loaded.is_generated(workspace), results=results)


@router.post("/caption")
def caption(form: Annotated[PhotoForm, File()], workspace: CurrentWorkspace) -> Titled:
    """Write a title for a photo."""
    with loaded.title_writer(workspace, form.model or None) as writer:
        (title,) = writer.caption([form.content()])
    return Titled(model=writer.name, generated=loaded.is_generated(workspace), caption=title)


@router.post("/explain")
def explain(form: Annotated[ExplainForm, File()], workspace: CurrentWorkspace) -> Explained:
    """Show where a model looks in a photo for a recipe. If it has no attention, a trained model that has answers."""
    with loaded.recipe_finder(workspace, form.model or None) as finder:
        layers = [as_data_url(layer) for layer in finder.explain(form.content(), form.recipe)]
    return Explained(model=finder.explainer.name, generated=loaded.is_generated(workspace), layers=layers)
