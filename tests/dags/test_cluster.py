"""The deployment of docker-compose.yml, with a worker that dies in the middle of a feature shard."""

import json
import os
import shutil
from contextlib import closing, suppress

import pandas as pd
import pyarrow.parquet as pq
import pytest

from dishlens.demo import list_demo_source
from dishlens.demo.site import serving
from pipelines.store import notices
from pipelines.store.files import file_digest
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from tests.dags.cluster import PATH, Cluster
from tests.dags.processes import require_programs

SETTINGS = """
preset = "cpu"
features = {backbone = "test_resnet", weights = "backbone.safetensors", size = 64, shard_size = 10}
train = {default_models = ["cca"]}
airflow = {refresh_schedule = "@yearly", curation_schedule = "never", retry_seconds = 1, notify = ["cook@example.org"]}
[sources.table]
path = "../table.jsonl"
"""
# All that differs from the file: a dead worker is noticed sooner, and the DAG files are parsed just once.
OVERRIDES = {
    "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "60",
    "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "3600",
}
VICTIM, SURVIVOR = "cpu-worker.1", "cpu-worker.2"


@pytest.fixture
def prepared(workspace, tmp_path):
    """A workspace with the demo's site and a table as its sources, and a tiny backbone that needs no download."""
    require_programs("initdb", "postgres", "pg_isready", "redis-server", "redis-cli", "make", path=PATH)
    import timm
    from safetensors.torch import save_file

    save_file(timm.create_model("test_resnet").state_dict(), workspace.root / "backbone.safetensors")
    (tmp_path / "table.jsonl").write_text(json.dumps({"title": "Toast", "ingredients": ["bread", "butter"]}))
    (workspace.root / "dishlens.toml").write_text(SETTINGS)
    with serving(recipes=40) as url:
        list_demo_source(workspace, url)
        yield workspace


@pytest.fixture
def cluster(prepared, mail_server, tmp_path):
    """All services but the workers of the `gpu` queue, and the mails that they send."""
    (folder := tmp_path / "cluster").mkdir()
    with mail_server() as (mails, variables), closing(Cluster(folder, prepared.root, variables, OVERRIDES)) as cluster:
        cluster.mails = mails
        cluster.start_stores()
        cluster.run("migrate")
        cluster.start("api-server")
        cluster.start("serve")
        cluster.wait_for(lambda: cluster.is_listening("AIRFLOW_PORT"), "the API server")
        cluster.wait_until_healthy("api-server", "serve")
        for name in ("data-worker", "scheduler", "dag-processor"):
            cluster.start(name)
        yield cluster


class Trap:
    """Puts a pipe in a photo's place, so that whoever reads the photo stops there until it is released."""

    def __init__(self, path):
        self.path, self.content, self.pipe = path, path.read_bytes(), None
        path.unlink()
        os.mkfifo(path)

    def has_reader(self):
        with suppress(OSError):
            self.pipe = self.pipe or os.open(self.path, os.O_WRONLY | os.O_NONBLOCK)
        return self.pipe is not None

    def release(self):
        self.path.unlink()
        self.path.write_bytes(self.content)
        os.set_blocking(self.pipe, True)
        with suppress(BrokenPipeError), os.fdopen(self.pipe, "wb") as pipe:
            pipe.write(self.content)


def runs(cluster, dag):
    return cluster.query("SELECT run_type, state FROM dag_run WHERE dag_id = %s ORDER BY id", dag)


def ended_runs(cluster, dag, count):
    def ended():
        return sum(state in ("success", "failed") for _, state in runs(cluster, dag)) >= count

    cluster.wait_for(ended, f"the end of {dag}")
    return runs(cluster, dag)


def shards(cluster):
    rows = cluster.query("SELECT map_index, state, try_number FROM task_instance WHERE task_id = 'features'")
    return {index: (state, tries) for index, state, tries in rows}


def outputs(workspace):
    """The current dataset's tables, but for when each recipe was collected, and all features."""
    folder = DatasetVersion.current(workspace).path
    files = [*folder.iterdir(), *workspace.root.glob("features/*/*/*")]
    found = {path.relative_to(workspace.root): file_digest(path) for path in files if path.name != "manifest.json"}
    recipes = pq.read_table(path := folder / "recipes.parquet").drop_columns("collected_at").to_pylist()
    return found | {path.relative_to(workspace.root): recipes}


def test_a_refresh_retrains_and_a_killed_worker_changes_nothing(cluster, workspace, cli, tmp_path):
    undisturbed = Workspace(tmp_path / "undisturbed")
    for name in ("dishlens.toml", "backbone.safetensors"):
        shutil.copy(workspace.root / name, undisturbed.root)
    assert ended_runs(cluster, "refresh_dataset", 1) == [("scheduled", "success")]

    # The first and the last photo lie in different shards. A worker takes one shard at a time.
    photos = sorted(pd.read_parquet(DatasetVersion.current(workspace).path / "recipes.parquet")["photo"])
    traps = [Trap(workspace.root / photo) for photo in (photos[0], photos[-1])]
    cluster.start(VICTIM)
    cluster.start(SURVIVOR)
    for trap in traps:
        cluster.wait_for(lambda trap=trap: trap.has_reader() or notices.failures(workspace), "a worker in mid-shard")
    assert notices.failures(workspace) == []
    assert len(list(workspace.root.glob("tmp/features/*/items.txt"))) == 2
    cluster.kill(VICTIM)
    for trap in traps:
        trap.release()

    # While Airflow has yet to miss the worker: a refresh with nothing new, and with a source that fails.
    table = (tmp_path / "table.jsonl").rename(tmp_path / "away")
    cluster.trigger("refresh_dataset")
    assert ended_runs(cluster, "refresh_dataset", 2)[1] == ("manual", "failed")
    [mail] = cluster.wait_for(lambda: cluster.mails, "the mail")
    assert mail["Subject"] == "dishlens: refresh_dataset failed"

    assert ended_runs(cluster, "retrain", 1) == [("asset_triggered", "success")]
    assert cluster.query("SELECT count(*) FROM asset_event") == [(1,)]
    done = shards(cluster)
    assert [state for state, _ in done.values()] == ["success"] * 4
    assert max(done[0][1], done[3][1]) > 1, "the killed shard was tried again"
    assert [notice["task"] for notice in notices.failures(workspace)] == ["collect_table"]
    assert TrainedModel.current(workspace, "retrieval").summary["name"] == "cca"
    cluster.wait_until_healthy("scheduler", "dag-processor", "data-worker", SURVIVOR)
    assert not cluster.is_healthy(VICTIM)
    cluster.close()

    table = table.rename(tmp_path / "table.jsonl")
    for command in (("crawl", GENERATED_SOURCE), ("import", table, "--source", "table"), ("build",), ("features",)):
        cli(*command, "--workspace", undisturbed.root)
    assert sum(path.name == "grid.npy" for path in outputs(undisturbed)) == 4
    assert outputs(workspace) == outputs(undisturbed)
