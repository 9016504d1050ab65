"""Browse the dataset: its recipes, its rejects, the audit's findings and what changed."""

import re
import shlex
from collections import Counter
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response

from dishlens.web.layout import CurrentWorkspace, Slice, render
from dishlens.web.uploads import photo_response
from pipelines.dataset import exclusions
from pipelines.dataset.catalog import catalog_of
from pipelines.dataset.diff import KINDS, compare
from pipelines.dataset.facets import FACETS, Filters
from pipelines.dataset.inspection import Rejects, inspect
from pipelines.dataset.versions import published_versions, versions_to_compare
from pipelines.features.audit.schema import AuditTable, latest_audit
from pipelines.store.kinds import DatasetVersion
from pipelines.store.photos import STORED_PATH
from pipelines.store.reasons import EXCUSED
from pipelines.store.workspace import Workspace

KEEP_PHOTOS = {"Cache-Control": "private, max-age=600"}  # A stored photo never changes, but it may be taken down.

router = APIRouter(prefix="/dataset")


def _page(request: Request, workspace: Workspace, template: str, **values: Any) -> Response:
    dataset, fresh = DatasetVersion.current(workspace), Workspace(workspace.root)  # With the present settings
    return render(
        request,
        f"dataset/{template}.html",
        dataset=dataset,
        excluded=exclusions.in_force(workspace),
        awaits_build=dataset and exclusions.awaits_build(fresh, dataset),
        path=request.url.path,
        **values,
    )


@router.get("")
def grid(request: Request, workspace: CurrentWorkspace, q: str = "", page: int = 1) -> Response:
    asked = request.query_params
    chosen = {facet.column: list(dict.fromkeys(asked.getlist(facet.column))) for facet in FACETS}
    filters = Filters(q, asked.getlist("ingredient"), chosen)
    where, catalog = filters.where, catalog_of(DatasetVersion.require(workspace))
    found = catalog.find(filters)
    table = Slice.of(found.rows, page)
    query = {name: asked.getlist(name) for name in asked if name != "page"}

    def toggled(name: str, value: str) -> str:
        values = query.get(name, [])
        values = [each for each in values if each != value] if value in values else [*values, value]
        return f"/dataset?{urlencode(query | {name: values}, doseq=True)}"

    values = {"table": table, "cards": catalog.cards(table.rows), "facets": found.facets, "filters": filters}
    return _page(request, workspace, "grid", query=query, toggled=toggled, where=where and _quoted(where), **values)


def _quoted(argument: str) -> str:
    """For a shell. SQL is full of single quotes, so double ones read better where they are safe."""
    return shlex.quote(argument) if re.search(r'["$`\\!]', argument) else f'"{argument}"'


@router.get("/recipes/{recipe_id}")
def recipe(request: Request, workspace: CurrentWorkspace, recipe_id: str) -> Response:
    dataset = DatasetVersion.require(workspace)
    if (found := inspect(workspace, dataset, recipe_id)) is None:
        raise HTTPException(404, "The current dataset has no such recipe. If it was excluded, it is among the rejects.")
    findings = [each for each in _findings(workspace) if recipe_id in (each["id"], each["copy_of"])]
    reasons = [each["reason"] for each in findings if each["id"] == recipe_id]
    others = {each[name] for each in findings for name in ("id", "copy_of")} - {recipe_id, None}
    alike = catalog_of(dataset).cards_by_id(sorted(others - {copy["id"] for copy in found.copies}))
    return _page(request, workspace, "recipe", found=found, reasons=reasons, alike=list(alike.values()))


@router.get("/rejects")
def rejects(request: Request, workspace: CurrentWorkspace, reason: str = "", page: int = 1) -> Response:
    found = Rejects(DatasetVersion.require(workspace), reason)
    return _page(request, workspace, "rejects", found=found, table=Slice.of(found, page), excused=EXCUSED)


@router.get("/audit")
def audit(request: Request, workspace: CurrentWorkspace, flag: str = "", page: int = 1) -> Response:
    """Findings stay in the queue for as long as their recipes stay in the dataset."""
    catalog, latest, findings = (
        catalog_of(DatasetVersion.require(workspace)),
        latest_audit(workspace),
        _findings(workspace),
    )
    cards = catalog.cards_by_id([each[name] for each in findings for name in ("id", "copy_of") if each[name]])
    findings = [each for each in findings if each["id"] in cards]
    counts = Counter(name for each in findings for name in each["flags"])
    table = Slice.of([each for each in findings if not flag or flag in each["flags"]], page)
    values = {"audit": latest, "counts": counts, "total": len(findings), "cards": cards}
    return _page(request, workspace, "audit", table=table, flag=flag, **values)


def _findings(workspace: Workspace) -> list[dict[str, Any]]:
    return list(AuditTable(latest).rows()) if (latest := latest_audit(workspace)) else []


@router.get("/diff")
def diff(
    request: Request, workspace: CurrentWorkspace, old: str = "", new: str = "", kind: str = "", page: int = 1
) -> Response:
    versions = published_versions(workspace)
    if len(versions) < 2 and not (old or new):
        return _page(request, workspace, "diff", found=None)
    found = compare(*versions_to_compare(workspace, old, new))
    table = Slice.of(found.of_kind(kind) if kind else found.rows, page)
    return _page(
        request,
        workspace,
        "diff",
        found=found,
        table=table,
        kind=kind,
        counts=dict.fromkeys(KINDS, 0) | Counter(row.kind for row in found.rows),
        versions=list(dict.fromkeys([*versions, found.old, found.new])),
        cards=catalog_of(DatasetVersion.require(workspace)).cards_by_id([row.id for row in table.rows]),
    )


@router.get("/photos/{folder}/{name}")
def photo(workspace: CurrentWorkspace, folder: str, name: str) -> Response:
    if not (STORED_PATH.fullmatch(path := f"photos/{folder}/{name}") and (workspace.root / path).is_file()):
        raise HTTPException(404, "There is no such photo.")
    return photo_response(workspace.root / path, KEEP_PHOTOS)
