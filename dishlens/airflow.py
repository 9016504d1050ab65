"""Start Airflow's own command on a workspace. It is never imported, as that would reconfigure all logging."""

import logging
import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from pipelines.errors import DishlensError, GateError
from pipelines.store import notices
from pipelines.store.workspace import ENVIRONMENT_VARIABLE, Workspace

COMMAND = [sys.executable, "-P", "-m", "airflow"]
FIRST_SERVICES = ("api-server", "dag-processor")
SERVICES_WITH_TASKS = {"standalone", "scheduler", "worker"}
TASK_START = re.compile(r"\[DAG TEST\] starting task_id=(\S+) map_index=-1|Working on (\w+: [\w ,./-]*\w)")

log = logging.getLogger(__name__)


def environment(workspace: Workspace, *, inherit: bool = True) -> dict[str, str]:
    """One machine: SQLite, the local executor, loopback. With `inherit`, the user's AIRFLOW variables outrank these."""
    given = {name: value for name, value in os.environ.items() if inherit or not name.startswith("AIRFLOW")}
    home = workspace.root / "airflow"
    # As variables, these outrank airflow.cfg, whose full paths go stale when the workspace moves.
    own_installation = {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__PARALLELISM": "2",
        "AIRFLOW__CORE__PLUGINS_FOLDER": f"{home}/plugins",
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{_port(given)}/execution/",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home}/airflow.db",
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": f"{home}/logs",
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": f"{home}/logs/dag_processor",
    }
    return {
        "AIRFLOW__API__HOST": "127.0.0.1",
        "AIRFLOW__CORE__DAGS_FOLDER": str(files("dags")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        # Training takes every core, and the defaults then mistake a slow answer for a failure.
        "AIRFLOW__CELERY__OPERATION_TIMEOUT": "60",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "180",
        "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": "240",
        "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "60",
        **({} if "AIRFLOW_HOME" in given else own_installation),
        **given,
        ENVIRONMENT_VARIABLE: str(workspace.root),
    }


def run_command(workspace: Workspace, arguments: Sequence[str]) -> None:
    """Become `airflow ARGUMENTS`. Airflow's `standalone` serves logs on every interface, so ours takes its place."""
    workspace.require_writable()
    try:
        _ = workspace.settings
    except DishlensError as error:  # Airflow starts all the same, as it is what tells of the mistake.
        log.warning("%s Until that is mended, every task fails.", error)
    variables = environment(workspace)
    if SERVICES_WITH_TASKS.intersection(arguments):
        variables.setdefault("OMP_NUM_THREADS", str(_share_of_cores(variables)))
    if list(arguments) == ["standalone"]:
        _standalone(variables)
    else:
        _make_home(variables)
        os.execve(sys.executable, [*COMMAND, *arguments], variables)


def _share_of_cores(variables: Mapping[str, str]) -> int:
    """Tasks that each start a thread for every core make each other slower than one thread would be."""
    from joblib import cpu_count  # It knows a container's limit too.

    at_once = variables.get("DISHLENS_TASKS_AT_ONCE") or variables.get("AIRFLOW__CORE__PARALLELISM", "2")
    if not at_once.isdecimal():
        raise DishlensError(f"The number of tasks that run at once is {at_once!r}. Set it to a whole number.")
    return max(1, int(cpu_count()) // max(1, int(at_once)))


def migrate(variables: Mapping[str, str]) -> None:
    """Create Airflow's database, or bring it up to date."""
    log.info("Setting up Airflow in %s", _home(variables))
    with _started(variables, ["db", "migrate"], "migrate") as process:
        if process.wait():
            raise DishlensError(f"Airflow could not set up its database. See {_log_file(variables, 'migrate')}.")


def run_dag(workspace: Workspace, variables: Mapping[str, str], name: str) -> None:
    """Run a DAG once, to its end, with no scheduler, and name each task as it starts."""
    log.info("Running the DAG %s", name)
    path, earlier = _log_file(variables, name), notices.failures(workspace)
    with _started(variables, ["dags", "test", name], name) as process:
        for line in _following(path, process):
            if task := TASK_START.search(line):
                log.info("  %s", task[1] or task[2])
    if process.returncode:
        failed = [notice for notice in notices.failures(workspace) if notice not in earlier]
        error = GateError if any(notice["task"] == "gate" for notice in failed) else DishlensError
        raise error(" ".join([f"The DAG {name} failed; its log is {path}.", *(each["cause"] for each in failed)]))


def _standalone(variables: Mapping[str, str]) -> None:
    """Run the services until Ctrl+C, or until one of them ends."""
    address = variables["AIRFLOW__API__HOST"], int(_port(variables))
    if _is_listening(address):
        raise DishlensError(f"Port {address[1]} is in use. Name another in $AIRFLOW__API__PORT.")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        migrate(variables)
        running = {name: stack.enter_context(_started(variables, [name], name)) for name in FIRST_SERVICES}
        while not (ended := [name for name, process in running.items() if process.poll() is not None]):
            if "scheduler" not in running and _is_listening(address):  # Any sooner, its first tasks would fail.
                scheduler = _started(variables, ["scheduler", "--skip-serve-logs"], "scheduler")
                running["scheduler"] = stack.enter_context(scheduler)
                passwords = _home(variables) / "simple_auth_manager_passwords.json.generated"
                log.info("Open http://%s:%d/ as admin, whose password is in %s. Ctrl+C stops.", *address, passwords)
            time.sleep(1)
        raise DishlensError(f"Airflow's {ended[0]} has stopped. See {_log_file(variables, ended[0])}.")


@contextmanager
def _started(variables: Mapping[str, str], arguments: list[str], name: str) -> Iterator[subprocess.Popen[bytes]]:
    """An Airflow command that writes to the named log, and does not outlive the block."""
    _make_home(variables)
    with (
        _log_file(variables, name).open("wb") as file,
        subprocess.Popen([*COMMAND, *arguments], env=variables, stdout=file, stderr=file) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(15)
            process.kill()


def _following(path: Path, process: subprocess.Popen[bytes]) -> Iterator[str]:
    """The lines of a log, as they are written."""
    with path.open(encoding="utf-8", errors="replace") as file:
        while process.poll() is None:
            time.sleep(0.2)
            yield from file
        yield from file


def _is_listening(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, timeout=1):
        return True
    return False


def _make_home(variables: Mapping[str, str]) -> None:
    _home(variables).mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds passwords and keys.


def _home(variables: Mapping[str, str]) -> Path:
    return Path(variables["AIRFLOW_HOME"]).expanduser()


def _log_file(variables: Mapping[str, str], name: str) -> Path:
    return _home(variables) / f"{name}.log"


def _port(variables: Mapping[str, str]) -> str:
    port = variables.get("AIRFLOW__API__PORT", "8080")
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise DishlensError(f"$AIRFLOW__API__PORT is {port!r}. Set it to a port's number.")
    return port
