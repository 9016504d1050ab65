import os
import socket
import subprocess
import sys

import httpx
import psutil
import pytest

from dishlens import airflow
from pipelines.store import notices
from pipelines.store.kinds import TrainedModel
from tests.dags.processes import family, free_ports, kill_family, wait_for
from tests.dags.test_runs import SETTINGS, query, write_table

DATABASE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"


def test_the_users_airflow_is_respected_by_the_command_and_out_of_the_demos_reach(workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "own"))
    assert DATABASE not in airflow.environment(workspace)
    monkeypatch.setenv(DATABASE, "sqlite:///own.db")
    assert airflow.environment(workspace)[DATABASE] == "sqlite:///own.db"
    assert airflow.environment(workspace, inherit=False)[DATABASE] == f"sqlite:///{workspace.root}/airflow/airflow.db"


def test_a_port_that_is_taken_or_no_port_is_explained(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("AIRFLOW__API__PORT", str(taken.getsockname()[1]))
        assert "is in use" in cli("airflow", "standalone", status=1).stderr
    monkeypatch.setenv("AIRFLOW__API__PORT", "web")
    assert "Set it to a port's number" in cli("airflow", "standalone", status=1).stderr


def test_the_workspace_may_be_named_after_airflows_arguments(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("AIRFLOW_HOME", raising=False)
    shown = cli("airflow", "config", "get-value", "core", "plugins_folder", "--workspace", tmp_path / "other").stdout
    assert f"{tmp_path}/other/airflow/plugins" in shown


@pytest.mark.parametrize(
    ("given", "threads"),
    [({}, "4"), ({"DISHLENS_TASKS_AT_ONCE": "3"}, "2"), ({"AIRFLOW__CORE__PARALLELISM": "32"}, "1")],
)
def test_tasks_share_the_cores(workspace, monkeypatch, given, threads):
    started = {}
    monkeypatch.setattr(os, "environ", {"PATH": os.environ["PATH"], **given})
    monkeypatch.setattr(os, "execve", lambda program, arguments, variables: started.update(variables))
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    airflow.run_command(workspace, ["celery", "worker"])
    assert started["OMP_NUM_THREADS"] == threads


def promoted(workspace):
    return TrainedModel.current(workspace, "captions")


@pytest.mark.slow
def test_one_machine_refreshes_and_retrains_on_loopback_alone_and_stops_cleanly(workspace):
    write_table(workspace, 30)
    (workspace.root / "dishlens.toml").write_text('train = {default_models = ["common-3"]}' + SETTINGS, "utf-8")
    [port] = free_ports(1)
    variables = {**os.environ, "DISHLENS_WORKSPACE": str(workspace.root), "AIRFLOW__API__PORT": str(port)}
    process = subprocess.Popen([sys.executable, "-m", "dishlens", "airflow", "standalone"], env=variables)
    try:
        wait_for(lambda: process.poll() or notices.failures(workspace) or promoted(workspace), "a promoted model")
        assert promoted(workspace), notices.failures(workspace)
        assert query(workspace, "SELECT run_type FROM dag_run WHERE dag_id = 'retrain'") == [("asset_triggered",)]
        assert "<html" in httpx.get(f"http://127.0.0.1:{port}/", trust_env=False, timeout=300).text
        started = family(process.pid)
        pids = {each.pid for each in started}
        sockets = [each for each in psutil.net_connections() if each.pid in pids and each.status == "LISTEN"]
        assert {tuple(each.laddr) for each in sockets} == {("127.0.0.1", port)}
        process.terminate()
        assert process.wait() == 0
        assert psutil.wait_procs(started, timeout=120)[1] == []
    finally:
        kill_family(process.pid)
