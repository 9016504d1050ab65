"""Bad crawls, kills, full disks and runs at once: the last good version serves, and a rerun finishes the job."""

import json
import random
import shutil
import subprocess
import time
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import pytest

from pipelines.dataset.schema import RecipeTable
from pipelines.serving.finder import RecipeFinder
from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from tests.crawlers.sites import Site
from tests.pipelines.jobs import Job, Trouble

STAGES = ["importing", "vocabulary", "dataset", "gate", "features", "train", "evaluate", "promote", "reporting"]
PAGES = 12
LINES = ["1 onion", "2 eggs", "1 cup rice", "1 tsp salt", "2 carrots", "1 leek"]


@dataclass
class Refresh:
    """A crawl and a run that make a second version: the workspace before each, and what an undisturbed one gave."""

    site: Site
    before_crawl: Path
    before_run: Path
    run: list
    steps: dict
    result: dict


def result_of(root):
    """All but the report and `collected_at`, which tell the time, and the weights, whose header's order is chance."""
    workspace = Workspace(root)
    files = {role: Artifact.current(workspace, role).manifest["files"] for role in ("dataset", "evaluation")}
    recipes = RecipeTable(DatasetVersion.current(workspace))
    rows = [{**row, "collected_at": None} for row in recipes.rows()]
    files["dataset"] = {**files["dataset"], recipes.file: rows}
    return {**files, "keys": artifacts.current_keys(workspace, "dataset", "retrieval", "captions")}


def search(root):
    return list(RecipeFinder(Workspace(root)).search([min(root.glob("photos/*/*.png"))], 3))


@pytest.fixture(scope="module")
def refresh(trained_once, write_table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refresh")
    start = shutil.copytree(trained_once, folder / "start")
    with (start / "dishlens.toml").open("a") as file:
        file.write("[train.models.devise]\nepochs = 3\n")
    run = ["run", write_table(folder / "table", ["train", "val", "test"] * 4, 1), "--models", "devise,nearest"]
    with Site() as site:
        site.add_recipes(range(PAGES), recipeIngredient=LINES)
        Job(crawled := shutil.copytree(start, folder / "crawled"), "crawl", site.url).finish()
        steps = Job(whole := shutil.copytree(crawled, folder / "whole"), *run).finish().steps
        yield Refresh(site, start, crawled, run, steps, result_of(whole))
        site.shutdown()


@pytest.fixture
def recovers(refresh, faults):
    def check(root, *, crawl=False):
        assert faults(Workspace(root)) == []
        assert len(search(root)[0]) == 3
        if crawl:
            Job(root, "crawl", refresh.site.url).finish()
        Job(root, *refresh.run).finish()
        assert result_of(root) == refresh.result
        assert faults(Workspace(root)) == []

    return check


@pytest.mark.parametrize("loss", ["rows", "ingredients"])
def test_a_bad_crawl_is_stopped_and_the_old_version_serves(served, site, command, loss):
    site.add_recipes(range(PAGES), recipeIngredient=LINES)
    command("crawl", site.url)
    command("build")
    before = artifacts.current_keys(served, "dataset", "retrieval", "captions"), search(served.root)
    if loss == "rows":
        for path in list(site.listed)[::2]:
            del site.listed[path], site.routes[path]
    else:
        site.add_recipes(range(PAGES), "2025-02-01", recipeIngredient=LINES[:1])
    command("crawl", site.url)

    stopped = command("run", "--models", "cca", status=3).stderr

    assert {"rows": "12 rows became 6", "ingredients": "had 6.0 ingredients on average, now 1.0"}[loss] in stopped
    assert (artifacts.current_keys(served, "dataset", "retrieval", "captions"), search(served.root)) == before
    assert json.loads(command("status", "--json").stdout)["stopped"]


def crawl_until(refresh, root, requests):
    """A crawl that is still running. Its work is in a child process, so the site tells how far it is."""
    target = len(refresh.site.requests) + requests
    job = Job(root, "crawl", refresh.site.url)
    while len(refresh.site.requests) < target and job.process.is_alive():
        time.sleep(0.001)
    return job


@pytest.mark.parametrize(
    "stages",
    [
        ["importing", "gate", "train"],
        pytest.param(list(islice(cycle(["crawl", *STAGES]), 20)), marks=pytest.mark.slow),
    ],
    ids=len,
)
def test_kills_across_the_stages(refresh, recovers, tmp_path, stages):
    """Each kill comes at a random one of a stage's steps on disk, or up to 10 ms after it."""
    chance = random.Random(len(stages))
    for number, stage in enumerate(stages):
        root = shutil.copytree(refresh.before_crawl if stage == "crawl" else refresh.before_run, tmp_path / str(number))
        if stage == "crawl":
            job = crawl_until(refresh, root, chance.randint(1, 2 * PAGES - 4))
            job.process.kill()
            job.finish(-9)
        else:
            step, delay = chance.randint(1, refresh.steps[stage]), chance.choice([0, chance.uniform(0, 0.01)])
            print(trouble := Trouble("kill", stage, step, delay))
            Job(root, *refresh.run, trouble=trouble).finish(-9)
        recovers(root, crawl=stage == "crawl")


@pytest.fixture
def small_disk(tmp_path):
    """A folder on a file system of its own, and how to fill it. Where mounting is not allowed, files cannot grow."""
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder]
    is_mounted = shutil.which("mount") and subprocess.run(mount, capture_output=True).returncode == 0
    yield folder, "full" if is_mounted else "limit"
    if is_mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize(
    "stage", [each if each in ("importing", "train") else pytest.param(each, marks=pytest.mark.slow) for each in STAGES]
)
def test_a_full_disk(refresh, recovers, small_disk, stage):
    folder, kind = small_disk
    root = shutil.copytree(refresh.before_run, folder / "workspace")
    print(trouble := Trouble(kind, stage, random.Random(stage).randint(1, refresh.steps[stage] // 2)))
    error = Job(root, *refresh.run, trouble=trouble).finish(1).stderr.splitlines()[-1]
    assert any(cause in error for cause in ("No space left", "disk is full", "too large", "disk I/O error")), error
    Job(root, "gc", "--delete").finish()
    (folder / "filler").unlink(missing_ok=True)
    recovers(root)


@pytest.mark.slow
def test_a_full_disk_in_a_crawl(refresh, recovers, small_disk, monkeypatch):
    folder, kind = small_disk
    if kind != "full":
        pytest.skip("mounting a small file system is not allowed")
    root = shutil.copytree(refresh.before_crawl, folder / "workspace")
    page = refresh.site.routes["/recipes/5"]
    with monkeypatch.context() as patched:
        patched.setitem(refresh.site.routes, "/recipes/5", lambda _: Trouble(kind, "crawl", 0).strike(root) or page)
        assert "cannot write to the workspace" in Job(root, "crawl", refresh.site.url).finish(1).stderr
    (folder / "filler").unlink()
    recovers(root, crawl=True)


def test_two_runs_at_once_beside_gc(refresh, faults, tmp_path):
    root = shutil.copytree(refresh.before_run, tmp_path / "workspace")
    runs = [Job(root, *refresh.run, "--json") for _ in range(2)]
    while any(run.process.is_alive() for run in runs):
        Job(root, "gc", "--delete").finish()
        runs[0].process.join(2)
    assert runs[0].finish().stdout == runs[1].finish().stdout
    assert result_of(root) == refresh.result
    assert faults(Workspace(root)) == []
