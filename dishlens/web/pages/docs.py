"""The OpenAPI document as a page, with a form to try each route. It needs no other site."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from dishlens.web.layout import CurrentWorkspace, render
from pipelines.dataset.schema import RecipeTable
from pipelines.store.kinds import DatasetVersion

Schema = dict[str, Any]

EXAMPLE_QUERIES = {"/api/find": "?words=tomato+soup&top=3"}

router = APIRouter()


@dataclass(frozen=True)
class Row:
    name: str
    kind: str
    description: str
    required: bool
    default: Any = ""
    place: str = "form"


@router.get("/docs")
def page(request: Request, workspace: CurrentWorkspace) -> Response:
    document = request.app.openapi()
    schemas = document["components"]["schemas"]
    dataset = DatasetVersion.current(workspace)
    recipe_id = next(RecipeTable(dataset).id, "") if dataset else ""
    routes = []
    failures: dict[str, str] = {}
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            answers = dict(route["responses"])
            ((media, answer),) = answers.pop("200")["content"].items()
            forms = route.get("requestBody", {}).get("content", {}).values()
            fields = [row for form in forms for row in _rows(form["schema"], schemas)]
            fields += [_parameter(parameter) for parameter in route.get("parameters", [])]
            keys = list(_rows(answer.get("schema", {}), schemas))
            fields.sort(key=lambda field: field.name == "model")
            shown = {"method": method, "path": path, "fields": fields, "media": media, "answer": keys}
            routes.append(route | shown | {"curl": _curl(request, path, fields, recipe_id or "ID")})
            failures |= {status: failure["description"] for status, failure in answers.items()}
    has_token = request.app.state.has_token
    return render(request, "docs.html", routes=routes, failures=failures, recipe_id=recipe_id, has_token=has_token)


def _curl(request: Request, path: str, fields: list[Row], recipe_id: str) -> str:
    """A command that can be pasted. The token itself stays off the page."""
    words = ["curl"]
    if request.app.state.has_token:
        words.append('-H "Authorization: Bearer $DISHLENS_TOKEN"')
    for field in fields:
        if field.required and field.place == "form":
            words.append(f"-F {field.name}={'@dish.jpg' if field.kind == 'file' else recipe_id}")
    if path.endswith("/photo"):
        words.append("-o photo.jpg")
    address = str(request.base_url).rstrip("/") + path.format(id=recipe_id) + EXAMPLE_QUERIES.get(path, "")
    return " ".join([*words, shlex.quote(address)])


def _parameter(parameter: Schema) -> Row:
    name, schema, required = parameter["name"], parameter["schema"], parameter["required"]
    return Row(name, _kind(schema), parameter["description"], required, schema.get("default") or "", parameter["in"])


def _rows(schema: Schema, schemas: dict[str, Schema], prefix: str = "") -> Iterator[Row]:
    """The properties of the object that `schema` refers to, if any, with those of the objects in its lists."""
    found = schemas.get(schema.get("$ref", "").rpartition("/")[2], {})
    for name, part in found.get("properties", {}).items():
        yield Row(prefix + name, _kind(part), part["description"], name in found["required"], part.get("default", ""))
        yield from _rows(part.get("items", {}), schemas, f"{prefix}{name}[].")


def _kind(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "items" in schema:
        return f"list of {_kind(schema['items'])}s"
    return "file" if "contentMediaType" in schema else schema.get("type", "object")
