"""What every DAG must keep to. They are found as Airflow finds them, so a new one is covered at once."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from dishlens import airflow
from pipelines.store.workspace import Workspace

NAMES = ["a b", "a_b", "a.b", "a/b", "A_b", "下厨房", "美食杰", "..", "", "{{ 1 }}", "x" * 300, "x" * 301]
SETTINGS = """
[tune]
models = ["cca"]
[airflow]
refresh_schedule = "0 3 * * 1"
curation_schedule = "never"
retries = 3
retry_seconds = 7
timeout_hours = 2
notify = ["cook@example.org"]
""" + "".join(f'[sources."{name}"]\npath = "recipes.csv"\n' for name in NAMES)


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("policies"))
    (workspace.root / "dishlens.toml").write_text(SETTINGS, "utf-8")
    command = [sys.executable, Path(__file__).with_name("describe_dags.py"), workspace.root / "dags.json"]
    subprocess.run(command, env=airflow.environment(workspace, inherit=False), check=True)
    found = json.loads(command[-1].read_text())
    assert found["errors"] == {}
    assert found["dags"].keys() >= {"refresh_dataset", "apply_curation", "retrain"}
    return found


@pytest.fixture
def dags(parsed):
    return parsed["dags"]


@pytest.fixture
def tasks(dags):
    return {f"{name}.{task_id}": task for name, dag in dags.items() for task_id, task in dag["tasks"].items()}


def test_parsing_loads_no_heavy_library(parsed):
    assert "pipelines.settings" in parsed["modules"]
    assert {"torch", "scrapy", "great_expectations", "pandas"}.isdisjoint(parsed["modules"])


def test_every_dag_runs_once_at_a_time_without_catching_up_and_tells_of_its_failure(dags):
    for name, dag in dags.items():
        assert (dag["file"], dag["catchup"], dag["runs_at_once"]) == (name, False, 1)
        assert dag["notifiers"] == ["PeopleNotifier"], name


def test_every_task_retries_with_back_off_times_out_and_leaves_a_notice(tasks):
    for name, task in tasks.items():
        assert (task["retries"], task["delay"], task["backoff"], task["timeout"]) == (3, 7, 2, 7200), name
        assert task["notifiers"] == ["WorkspaceNotifier"], name


def test_schedules_come_from_the_settings_and_the_asset(dags, tasks):
    assert dags["refresh_dataset"]["schedule"] == "0 3 * * 1"
    assert dags["apply_curation"]["schedule"] is None
    announcers = {name for name, task in tasks.items() if dags["retrain"]["schedule"] in task["outlets"]}
    assert announcers == {"refresh_dataset.announce", "apply_curation.announce"}


def test_raw_data_stays_on_the_default_queue_and_models_spread_over_the_gpu_queue(tasks):
    assert {task["queue"] for task in tasks.values()} == {"default", "gpu"}
    for name, task in tasks.items():
        if name.startswith(("refresh_dataset.", "apply_curation.")):
            assert task["queue"] == "default", name
    for name in ("retrain.features", "retrain.tune", "retrain.train"):
        assert (tasks[name]["queue"], tasks[name]["mapped"]) == ("gpu", True)


def test_one_task_chooses_the_preset_for_all_that_may_run_on_other_machines(tasks):
    queued = {name: task for name, task in tasks.items() if task["queue"] == "gpu"}
    assert [name for name, task in queued.items() if "choose_preset" not in task["upstream"]] == [
        "retrain.choose_preset"
    ]


def test_each_source_has_a_task_of_its_own_whatever_its_name(dags):
    ids = [task_id for task_id in dags["refresh_dataset"]["tasks"] if task_id.startswith("collect_")]
    assert len(ids) == len(NAMES)
    assert "collect_a_b" in ids
    assert not [task_id for task_id in ids if re.search(r"__\d+$", task_id)], "Airflow numbers ids that clash"
