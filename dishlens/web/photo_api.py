"""The documented JSON routes. Their docstrings and descriptions are the OpenAPI document."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, HTTPException, Path, Request, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field, field_validator

from dishlens.web.layout import CurrentWorkspace
from dishlens.web.uploads import MAX_UPLOAD, as_data_url, as_jpeg, thumbnail
from pipelines.errors import UsageError
from pipelines.serving import loaded

RECIPE_PHOTO_SIDE = 480
FAILURES = {
    400: "The file is not a usable photo, or there is no such model or recipe.",
    409: "The workspace is not ready, as when no model is trained. The message says what to run.",
    413: f"The request is over {MAX_UPLOAD // 2**20} MiB.",
    422: "A field is missing, unknown or out of range.",
}


class PhotoForm(BaseModel):
    model_config = ConfigDict(extra="forbid")

    photo: UploadFile = Field(description="JPEG, HEIC, PNG, WebP, AVIF, GIF, BMP, TIFF or PSD.")
    model: str = Field("", max_length=100, description="A trained model. Else the promoted one.")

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


class Answer(BaseModel):
    model: str = Field(description="The model that answered.")
    generated: bool = Field(description="Whether the dataset has the demo's generated recipes.")


class Recipe(BaseModel):
    id: str = Field(description="The recipe's id in the dataset.")
    title: str = Field(description="The name of the dish.")
    score: float = Field(description="Higher is better. Only one model's scores can be compared.")
    ingredients: list[str] = Field(description="Canonical names.")
    url: str | None = Field(description="The recipe's own page, if it has one.")
    photo: str = Field(description="The path of the recipe's photo on this server.")


class Found(Answer):
    results: list[Recipe] = Field(description="Best first.")


class Titled(Answer):
    caption: str = Field(description="The written title.")


class Explained(Answer):
    layers: list[str] = Field(description="For each attention layer, the lit photo as a JPEG in a data URL.")


class Failure(BaseModel):
    error: str = Field(description="The cause, and what to do.")


async def _refuse_query(request: Request) -> None:
    """It would be ignored without a word."""
    if name := next(iter(request.query_params), None):
        raise UsageError(f"Send `{name}` as a form field, not in the address; with curl, write -F {name}=VALUE.")


router = APIRouter(
    prefix="/api",
    dependencies=[Depends(_refuse_query)],
    responses={status: {"model": Failure, "description": text} for status, text in FAILURES.items()},
    generate_unique_id_function=lambda route: route.name,
)


@router.post("/search")
def search(form: Annotated[SearchForm, File()], workspace: CurrentWorkspace) -> Found:
    """Rank the dataset's recipes for a photo."""
    with loaded.recipe_finder(workspace, form.model or None) as finder:
        (matches,) = finder.search([form.content()], form.top)
        best = finder.named([match.id for match in matches])
        results = [
            Recipe(**vars(match), ingredients=ingredients, url=url, photo=f"/api/recipes/{match.id}/photo")
            for match, ingredients, url in zip(matches, best.column("ingredients"), best.column("url"), strict=True)
        ]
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


@router.get(
    "/recipes/{id}/photo",
    response_class=Response,
    responses={
        200: {"content": {"image/jpeg": {}}},
        404: {"model": Failure, "description": "The current dataset has no such recipe."},
    },
)
def recipe_photo(
    recipe_id: Annotated[str, Path(alias="id", description="The recipe's id.")], workspace: CurrentWorkspace
) -> Response:
    """A recipe's photo, as a small JPEG."""
    path = loaded.recipe_photo(workspace, recipe_id)
    if path is None:
        raise HTTPException(404, "The current dataset has no such recipe. Search again.")
    return Response(as_jpeg(thumbnail(path, RECIPE_PHOTO_SIDE)), media_type="image/jpeg")
