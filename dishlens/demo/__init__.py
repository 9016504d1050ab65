"""The whole flow on a generated recipe site, through real Airflow."""

import logging
import re

from dishlens import airflow
from dishlens.demo.site import serving
from pipelines.errors import DishlensError
from pipelines.settings import FILE_NAME
from pipelines.store import raw
from pipelines.store.files import replacing
from pipelines.store.kinds import Report
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from pipelines.text import read_text

SECTION = re.compile(rf"^\[sources\.{GENERATED_SOURCE}\]\r?\n(?:(?:base_)?url = .*\n?)*", re.MULTILINE)
FIRST_SETTINGS = """\
[airflow]
refresh_schedule = "never"  # The site is served only while `dishlens demo` runs.
retry_seconds = 2
"""

log = logging.getLogger(__name__)


def run_demo(workspace: Workspace) -> Report:
    """Give the report. The user's own Airflow settings are left out, so that the demo cannot touch their database."""
    _require_no_other_data(workspace)
    variables = airflow.environment(workspace, inherit=False)
    with workspace.lock("demo"):
        airflow.migrate(variables)
        with serving() as url:
            list_demo_source(workspace, url)
            log.info("Serving generated recipes at %s", url)
            airflow.run_dag(workspace, variables, "refresh_dataset")
        airflow.run_dag(workspace, variables, "retrain")
    return Report.require(workspace)


def list_demo_source(workspace: Workspace, url: str) -> None:
    """Point the demo's source at the site, and leave other settings as they are.

    The site's port is new each time. As a mirror's address it stays out of the recipes, so they remain the same.
    """
    path = workspace.root / FILE_NAME
    section = f'[sources.{GENERATED_SOURCE}]\nurl = "https://generated.invalid/"\nbase_url = "{url}"\n'
    text = read_text(path) if path.exists() else FIRST_SETTINGS
    with replacing(path) as aside:
        aside.write_text(SECTION.sub(section, text) if SECTION.search(text) else f"{text}\n{section}", "utf-8")


def _require_no_other_data(workspace: Workspace) -> None:
    with raw.snapshot(workspace) as snapshot:
        sources = {*snapshot.versions(), *workspace.settings.sources}
    if sources - {GENERATED_SOURCE}:
        raise DishlensError(
            f"{workspace.root} has sources of its own, and the demo would mix generated recipes in. "
            "Give it a new folder, as in `dishlens demo --workspace demo`."
        )
