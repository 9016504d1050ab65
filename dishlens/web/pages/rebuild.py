"""The routes behind the Rebuild button, which `rebuild.html` puts on a page."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request

from dishlens.web.background import Target
from dishlens.web.layout import CurrentWorkspace
from pipelines.errors import DishlensError
from pipelines.store.kinds import DatasetVersion, VocabularyVersion
from pipelines.upkeep.unbuilt import changes_since
from pipelines.vocabulary.stage import build_vocabulary

router = APIRouter()


@router.get("/api/rebuild")
def state(request: Request, workspace: CurrentWorkspace, target: Target = "vocabulary") -> dict[str, Any]:
    """The latest build's progress, the current version's key, and what has changed since it was built."""
    latest = request.app.state.builder.state  # Read first: once it has ended, its version is the current one.
    built = DatasetVersion.current(workspace) if target == "dataset" else VocabularyVersion.current(workspace)
    try:
        changes = changes_since(workspace, built) if built and not latest.running else []
    except DishlensError:  # A mistake in a curator's file, which the build will name
        changes = ["curation files"]
    return {**asdict(latest), "version": built and built.key, "changes": changes}


@router.post("/api/rebuild")
def start(request: Request, workspace: CurrentWorkspace, target: Target = "vocabulary") -> dict[str, Any]:
    request.app.state.builder.start(target)
    return state(request, workspace, target)


@router.post("/api/build")
def build_and_wait(workspace: CurrentWorkspace) -> dict[str, Any]:
    """For scripts."""
    return dict(build_vocabulary(workspace).summary)
