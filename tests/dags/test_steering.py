"""Notices and parameters, in real Airflow."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dishlens import airflow
from pipelines.store import notices
from pipelines.store.kinds import TrainedModel
from pipelines.store.workspace import Workspace
from tests.dags.test_runs import last_run, query, write_table

SETTINGS = """
features = {size = 64}
train = {default_models = ["common-3"]}
airflow = {retries = 0, webhooks = ["WEBHOOK"]}
sources = {house = {path = "table/recipes.jsonl"}, broken = {path = "missing.csv"}}
"""


@pytest.fixture(scope="module")
def webhook():
    """Its address, and the paths and messages that it got."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/services/T0/B0?key=1", posts
        server.shutdown()


def run(workspace, dag, **params):
    command = [*airflow.COMMAND, "dags", "test", dag, "--conf", json.dumps(params)]
    result = subprocess.run(command, env=airflow.environment(workspace, inherit=False), capture_output=True, text=True)
    return {task: state for task, (state, _) in last_run(workspace).items()}, result.stdout + result.stderr


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory, webhook):
    workspace = Workspace(tmp_path_factory.mktemp("steered"))
    write_table(workspace, 30)
    (workspace.root / "dishlens.toml").write_text(SETTINGS.replace("WEBHOOK", webhook[0]))
    airflow.migrate(airflow.environment(workspace, inherit=False))
    return workspace, *run(workspace, "refresh_dataset", sources=["house"], limit=5)


def test_a_run_collects_the_chosen_sources_and_says_what_happened(refreshed):
    workspace, states, log = refreshed
    assert (states["collect_broken"], states["all_sources_collected"], states["gate"]) == ("skipped", *["success"] * 2)
    assert "Collected house: 30 added." in log and "great_expectations" not in log
    [(extra,)] = query(workspace, "SELECT extra FROM asset_event")
    assert json.loads(extra)["rows"] == 30 and "has 30 recipes" in json.loads(extra)["summary"]


def test_retrain_trains_the_chosen_models_by_name_and_skips_a_small_change(refreshed, cli):
    workspace, *_ = refreshed
    run(workspace, "retrain", models=["common-3", "nearest"])
    named = query(workspace, "SELECT rendered_map_index, state FROM task_instance WHERE task_id = 'train'")
    assert sorted(named) == [("common-3", "success"), ("nearest", "success")]
    write_table(workspace, 31)
    cli("import", workspace.root / "table", "--workspace", workspace.root)
    cli("build", "--workspace", workspace.root)
    states, log = run(workspace, "retrain")
    assert (states["enough_changed"], states["train"], states["report"]) == ("success", "skipped", "skipped")
    assert "1 recipes came, went or changed: 3.3%" in log
    assert run(workspace, "retrain", force=True)[0]["report"] == "success"
    assert len(TrainedModel.history(workspace)) == 3


def test_a_mistake_in_the_settings_is_posted_once(refreshed, webhook):
    workspace, *_ = refreshed
    good = (file := workspace.root / "dishlens.toml").read_text()
    file.write_text('"<!channel> {{ 1 }}" = 1\n')
    for _ in range(2):
        assert run(workspace, "apply_curation")[0]["decisions_changed"] == "failed"
    [(path, message)] = webhook[1]
    assert path == "/services/T0/B0?key=1" and list(message) == ["text"]
    assert "dishlens.toml" in message["text"] and "&lt;!channel&gt; {{ 1 }}" in message["text"]
    file.write_text(good)
    assert run(workspace, "apply_curation")[0]["decisions_changed"] == "success"
    assert notices.failures(workspace) == []
