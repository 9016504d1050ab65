"""The DAGs in real Airflow, on SQLite."""

import json
import os
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from importlib.resources import files

import pytest

from dishlens import airflow
from pipelines.errors import GateError
from pipelines.store import notices
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from tests.crawlers.sites import Reply, Site, photo
from tests.dags.processes import wait_for

FOODS = ["rice", "butter", "garlic", "honey", "milk", "flour", "onion", "celery", "almond", "bacon", "tofu", "thyme"]
SETTINGS = """
airflow = {retries = 1, retry_seconds = 1, notify = ["cook@example.org"]}
[sources."{{ 菜谱 }}"]
path = "table/recipes.jsonl"
"""
BROKEN_SOURCE = '[sources.broken]\npath = "<b>missing.csv"\n'


def write_table(workspace, count):
    (folder := workspace.root / "table").mkdir(exist_ok=True)
    with (folder / "recipes.jsonl").open("w") as file:
        for number in range(count):
            (folder / f"{number}.jpg").write_bytes(photo(number))
            lines = [f"{number + 1} g {FOODS[(number + step) % len(FOODS)]}" for step in range(3)]
            row = {"id": number, "title": f"Dish {number}", "ingredients": lines, "image": f"{number}.jpg"}
            print(json.dumps(row), file=file)


def query(workspace, sql):
    with closing(sqlite3.connect(workspace.root / "airflow" / "airflow.db")) as database:
        return database.execute(sql).fetchall()


def last_run(workspace):
    """Each task's state and number of tries."""
    latest = "SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1"
    rows = query(workspace, f"SELECT task_id, state, try_number FROM task_instance WHERE run_id = ({latest})")
    return {task: (state, tries) for task, state, tries in rows}


def announced(workspace):
    return [json.loads(extra)["version"] for (extra,) in query(workspace, "SELECT extra FROM asset_event ORDER BY id")]


def run_dag(workspace, name):
    airflow.run_dag(workspace, airflow.environment(workspace, inherit=False), name)
    return {task: state for task, (state, _) in last_run(workspace).items()}


@pytest.fixture(scope="module")
def first_refresh(tmp_path_factory, mail_server):
    """A refresh with a broken source, by Airflow's plain command: the workspace, the exit status and the mails."""
    workspace = Workspace(tmp_path_factory.mktemp("first"))
    write_table(workspace, 30)
    (workspace.root / "dishlens.toml").write_text(SETTINGS + BROKEN_SOURCE, "utf-8")
    with mail_server() as (mails, connection):
        variables = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        variables |= {
            "DISHLENS_WORKSPACE": str(workspace.root),
            "AIRFLOW_HOME": str(workspace.root / "airflow"),
            "AIRFLOW__CORE__DAGS_FOLDER": str(files("dags")),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            **connection,
        }
        airflow.migrate(variables)
        result = subprocess.run([*airflow.COMMAND, "dags", "test", "refresh_dataset"], env=variables)
    return workspace, result.returncode, mails


@pytest.fixture
def refreshed(first_refresh, workspace):
    """A copy of that workspace, with Airflow's files in it, and without the broken source."""
    shutil.copytree(first_refresh[0].root, workspace.root, dirs_exist_ok=True)
    (workspace.root / "dishlens.toml").write_text(SETTINGS, "utf-8")
    return workspace


def test_a_failing_source_holds_nothing_back_and_still_fails_the_run(first_refresh):
    workspace, status, _ = first_refresh
    dataset = DatasetVersion.current(workspace)
    assert dataset.summary["sources"] == {"{{ 菜谱 }}": 30}
    assert announced(workspace) == [dataset.key]
    assert last_run(workspace)["collect_broken"] == ("failed", 2)
    assert (status, query(workspace, "SELECT state FROM dag_run")) == (1, [("failed",)])


def test_a_failure_is_mailed_once_and_left_in_the_workspace(first_refresh):
    workspace, _, [mail] = first_refresh
    assert (mail["To"], mail["Subject"]) == ("cook@example.org", "dishlens: refresh_dataset failed")
    assert "collect_broken" in (body := mail.get_body().get_content())
    assert "&lt;b&gt;missing.csv" in body
    [notice] = notices.failures(workspace)
    assert notice["task"] == "collect_broken"
    assert "<b>missing.csv" in notice["cause"]


def test_a_refresh_that_changed_nothing_starts_no_retraining(refreshed):
    states = run_dag(refreshed, "refresh_dataset")
    assert (states["gate"], states["announce"]) == ("success", "skipped")
    assert len(announced(refreshed)) == 1
    assert notices.failures(refreshed) == []


def test_a_stopped_version_is_neither_retried_nor_announced(refreshed):
    good = DatasetVersion.current(refreshed)
    write_table(refreshed, 15)
    with pytest.raises(GateError, match="The quality gate stopped"):
        run_dag(refreshed, "refresh_dataset")
    assert last_run(refreshed)["gate"] == ("failed", 1)
    assert (DatasetVersion.current(refreshed), announced(refreshed)) == (good, [good.key])


def test_curation_acts_only_on_changed_decisions(refreshed, cli):
    write_table(refreshed, 31)
    cli("import", refreshed.root / "table", "--source", "{{ 菜谱 }}")
    assert run_dag(refreshed, "apply_curation")["vocabulary"] == "skipped"

    cli("vocab", "rename", "tofu", "bean cake")
    assert run_dag(refreshed, "apply_curation")["announce"] == "success"
    assert announced(refreshed)[1:] == [DatasetVersion.current(refreshed).key]

    assert run_dag(refreshed, "apply_curation")["vocabulary"] == "skipped"


def test_two_sources_on_one_site_are_crawled_in_turn(refreshed, tmp_path):
    site, logs, requests_while_held = Site(), [tmp_path / "a.log", tmp_path / "b.log"], []
    site.add_recipes(range(2))
    first = threading.Lock()

    def hold_the_first_crawl(request):
        def other_has_come():
            return len(site.requests) > 1 or any("Waiting for another run" in log.read_text() for log in logs)

        if first.acquire(blocking=False):
            wait_for(other_has_come, "the second crawl")
            requests_while_held.append(len(site.requests))
        return Reply(status=404)

    site.routes["/robots.txt"] = hold_the_first_crawl
    sources = f'[sources.a]\nurl = "{site.url}/a/"\n[sources.b]\nurl = "{site.url}/b/"\n'
    (refreshed.root / "dishlens.toml").write_text(f"crawl = {{timeout = 900}}\n{sources}")
    tasks = []
    for log in logs:
        # SQLite takes one writer, so each task gets a copy of Airflow's files.
        shutil.copytree(refreshed.root / "airflow", (own := Workspace(tmp_path / log.stem)).root / "airflow")
        variables = {**airflow.environment(own, inherit=False), "DISHLENS_WORKSPACE": str(refreshed.root)}
        command = [*airflow.COMMAND, "tasks", "test", "refresh_dataset", f"collect_{log.stem}"]
        with log.open("w") as file:
            tasks.append(subprocess.Popen(command, env=variables, stdout=file, stderr=file))
    statuses = [task.wait() for task in tasks]
    site.shutdown()
    site.server_close()
    assert (statuses, requests_while_held) == ([0, 0], [1])
    assert site.asked("/recipes/0") == ["/recipes/0"] * 2
