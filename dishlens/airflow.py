"""Start Airflow's own command on a workspace. It is never imported, as that would reconfigure all logging."""

import logging
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NoReturn

from pipelines import notices
from pipelines.errors import DishlensError, GateError
from pipelines.stages.gate import stopped
from pipelines.workspace import ENVIRONMENT_VARIABLE, Workspace

COMMAND = [sys.executable, "-m", "airflow"]
TASK_START = re.compile(r"\[DAG TEST\] starting task_id=(\S+) map_index=(-?\d+)")

log = logging.getLogger(__name__)


def home(workspace: Workspace) -> Path:
    return workspace.root / "airflow"


def environment(workspace: Workspace, inherit: bool = True) -> dict[str, str]:
    """One machine: SQLite, the local executor, loopback. With `inherit`, the user's AIRFLOW variables outrank these."""
    given = {name: value for name, value in os.environ.items() if inherit or not name.startswith("AIRFLOW")}
    folder = home(workspace)
    # Without these, airflow.cfg would keep the full paths of its first day, and break when the workspace moves.
    places = {
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{folder}/airflow.db",
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": f"{folder}/logs",
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": f"{folder}/logs/dag_processor",
    }
    return {
        "AIRFLOW__CORE__DAGS_FOLDER": str(files("dags")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__PARALLELISM": "2",
        "AIRFLOW__API__HOST": "127.0.0.1",
        **({} if "AIRFLOW_HOME" in given else places),
        **given,
        ENVIRONMENT_VARIABLE: str(workspace.root),
        # Airflow starts its own services by the name `airflow`.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), given.get("PATH", os.defpath)]),
    }


def become(workspace: Workspace, arguments: Sequence[str]) -> NoReturn:
    """Replace this process with `airflow ARGUMENTS`."""
    os.execve(sys.executable, [*COMMAND, *arguments], environment(workspace))


def migrate(workspace: Workspace) -> None:
    _run(workspace, "migrate", ["db", "migrate"])


def run_dag(workspace: Workspace, name: str) -> None:
    """Run a DAG once, to its end, with no scheduler."""
    log.info("Running the DAG %s", name)
    _run(workspace, name, ["dags", "test", name])


def _run(workspace: Workspace, name: str, arguments: list[str]) -> None:
    """The user's own Airflow settings are left out, so that the demo cannot touch their database."""
    variables = environment(workspace, inherit=False)
    home(workspace).mkdir(exist_ok=True)
    path, earlier = home(workspace) / f"{name}.log", notices.failures(workspace)
    with (
        path.open("w", encoding="utf-8") as file,
        subprocess.Popen(
            [*COMMAND, *arguments],
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            file.write(line)
            if task := TASK_START.search(line):
                log.info("  %s%s", task[1], "" if task[2] == "-1" else f" {int(task[2]) + 1}")
    if process.returncode:
        causes = "".join(f" {notice['cause']}" for notice in notices.failures(workspace) if notice not in earlier)
        error = GateError if stopped(workspace) else DishlensError
        raise error(f"Airflow failed at {name}; its log is {path}.{causes}")
