"""The OpenAPI document as a page, with a form to try each route. It needs no script and no other site."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from dishlens.web.layout import render

Schema = dict[str, Any]

router = APIRouter()


@dataclass(frozen=True)
class Row:
    name: str
    kind: str
    description: str
    required: bool
    default: Any = ""


@router.get("/docs")
def page(request: Request) -> Response:
    document = request.app.openapi()
    schemas = document["components"]["schemas"]
    routes = []
    failures: dict[str, str] = {}
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            answers = dict(route["responses"])
            ((media, answer),) = answers.pop("200")["content"].items()
            forms = route.get("requestBody", {}).get("content", {}).values()
            fields = [row for form in forms for row in _rows(form["schema"], schemas)]
            keys = list(_rows(answer.get("schema", {}), schemas))
            routes.append({**route, "method": method, "path": path, "fields": fields, "media": media, "answer": keys})
            failures |= {status: failure["description"] for status, failure in answers.items()}
    return render(request, "docs.html", routes=routes, failures=failures, origin=str(request.base_url).rstrip("/"))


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
