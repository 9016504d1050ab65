"""Weekly refreshes with all that befalls a workspace between them. The tasks are the DAGs', called as Airflow would."""

import json
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import islice

import pytest

import dishlens
from ingredient_normalization.curation.decisions import Decision
from pipelines import flow
from pipelines.dataset import exclusions
from pipelines.dataset.gate import stage as gate
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.ingest.collect import collect
from pipelines.models import retraining
from pipelines.store import notices
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import forget
from pipelines.upkeep.garbage import collect_garbage
from pipelines.upkeep.health import find_problems
from pipelines.upkeep.status import awaits_curation_run
from pipelines.vocabulary.curation.deciding import decide
from tests.crawlers.sites import Reply
from tests.pipelines.conftest import SETTINGS

MODELS = ["cca", "nearest"]
FAULTS = ["missing_table", "decay", "settings_mistake", "curation_mistake", "blocked_site", "missing_weights"]
CHORES = ["curate", "exclude", "take_down", "kill", "collect_garbage"]


class Year:
    def __init__(self, root, site, recipe_rows, save_table, seed):
        self.root, self.site, self.recipe_rows, self.save_table = root, site, recipe_rows, save_table
        self.random, self.week = random.Random(seed), 0
        self.tables = {"house": recipe_rows(range(60)), "club": recipe_rows(range(5000, 5040))}
        self.next_number, self.pages = 100, 6
        self.sent, self.splits, self.forgotten, self.announced = [], {}, set(), None
        site.add_recipes(range(self.pages))
        sources = {"site": f'url = "{site.url}/"'}
        sources |= {name: f'path = "{save_table(rows, name)}"' for name, rows in self.tables.items()}
        self.settings = f"{SETTINGS}[train]\ndefault_models = {json.dumps(MODELS)}\n"
        self.settings += "".join(f"[sources.{name}]\n{line}\n" for name, line in sources.items())
        (root / "dishlens.toml").write_text(self.settings)

    @property
    def workspace(self):
        return Workspace(self.root)

    def rows(self):
        return list(RecipeTable(DatasetVersion.require(self.workspace)).rows("id", "source", "key", "split", "photo"))

    def task(self, dag, name, work):
        run = notices.TaskRun(dag, f"week {self.week}", name, -1)
        try:
            _ = (workspace := self.workspace).settings
            result = work(workspace)
        except DishlensError as error:
            return notices.record_failure(self.workspace, run, str(error))
        notices.clear_failure(workspace, run)
        return result

    def build_and_retrain(self, dag):
        key = self.task(dag, "vocabulary", flow.STAGES["vocabulary"].run)
        for stage in flow.BUILD[1:]:
            key = key and self.task(dag, stage.name, lambda workspace, stage=stage, key=key: stage.run(workspace, key))
        if key and key != self.announced:
            self.announced = key
            self.task("retrain", "report", lambda workspace: self.retrain(workspace, key))

    def retrain(self, workspace, key):
        if retraining.decide(workspace, key, False, None):
            flow.retrain(workspace, key, MODELS)

    def run_dags(self):
        """A refresh, and three of the many looks for new decisions."""
        for name in ("site", *self.tables):
            self.task("refresh_dataset", notices.collect_task(name), lambda each, name=name: collect(each, name))
        self.build_and_retrain("refresh_dataset")
        for _ in range(3):
            notices.tell(self.workspace, "mail", self.sent.append)
            if self.task("apply_curation", "decisions_changed", lambda each: awaits_curation_run(each, self.announced)):
                self.build_and_retrain("apply_curation")
        notices.tell(self.workspace, "mail", self.sent.append)

    def grow(self, name):
        rows, count = self.tables[name], self.random.randint(1, 4)
        rows += self.recipe_rows(range(self.next_number, self.next_number + count))
        self.next_number += count
        self.random.choice(rows)["steps"] = f"Stir for {self.week} minutes."
        self.save_table(rows, name)

    # Each fault is a generator, which yields once for each week that it lasts.

    def missing_table(self):
        file = self.save_table(self.tables["club"], "club") / "recipes.jsonl"
        away = file.rename(self.root / "away")
        yield from range(self.random.randint(1, 2))
        away.rename(file)

    def decay(self):
        whole = list(self.tables["club"])
        while not gate.stopped(self.workspace):
            del self.tables["club"][-len(whole) // 5 :]
            assert len(self.tables["club"]) > len(whole) // 4, "the gate let it all go"
            self.save_table(self.tables["club"], "club")
            yield
        if self.random.random() < 0.5:
            gate.accept(self.workspace, None, "The club has shrunk.")
        self.tables["club"] = whole
        self.save_table(whole, "club")

    def settings_mistake(self):
        (self.root / "dishlens.toml").write_text(f"sede = {self.week}\n{self.settings}")
        yield from range(self.random.randint(1, 2))
        (self.root / "dishlens.toml").write_text(self.settings)

    def curation_mistake(self):
        self.curate()
        (file,) = (self.root / "curation").glob("decisions.*")
        sound = file.read_text()
        file.write_text(f"{sound}mrege,rice,oat\n")
        yield from range(self.random.randint(1, 2))
        file.write_text(sound)

    def blocked_site(self):
        routes = dict(self.site.routes)
        self.site.routes.update({path: Reply(status=403) for path in ["/", *routes]})
        yield from range(self.random.randint(1, 2))
        self.site.routes.clear()
        self.site.routes.update(routes)

    def missing_weights(self):
        away = (file := self.root / "backbone.safetensors").rename(self.root / "away")
        yield from range(self.random.randint(1, 2))
        away.rename(file)

    def curate(self):
        name = dishlens.normalize(["1 g rice"], workspace=self.root)[0][0]
        decide(self.workspace, [Decision("rename", name, f"grain {'z' * (len(name) + 1)}", who="Ann")])

    def exclude(self):
        exclusions.exclude(self.workspace, [self.random.choice(self.rows())["id"]], "A bad photo.", "Ann")

    def take_down(self):
        doomed = self.random.choice(self.rows())["id"]
        forget(self.workspace, doomed, flow.build)
        self.forgotten.add(doomed)

    def kill(self):
        self.grow("house")
        collect(self.workspace, "house")
        with subprocess.Popen([sys.executable, "-m", "dishlens", "run", "--workspace", self.root]) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(self.random.uniform(0.5, 9))
            process.kill()

    def collect_garbage(self):
        collect_garbage(self.workspace, delete=True)

    def weeks(self):
        """Yields after each week's changes, with the number of faults that have been planted and are due."""
        faults, chores, planted = list(FAULTS), list(CHORES), 0
        yield planted
        while True:
            for fault in faults:
                for _ in getattr(self, fault)():
                    self.grow("house")
                    yield None
                planted += 1
                self.grow("house"), self.grow("club")
                self.site.add_recipes(range(pages := self.pages + 1))
                self.pages = pages
                yield planted
                for chore in self.random.sample(chores, 3) if planted > 1 else chores:
                    getattr(self, chore)()
                yield planted
            self.random.shuffle(faults)

    def bytes_per_row(self):
        self.collect_garbage()
        fixed = ("encoders", "backbone.safetensors")
        files = (path for path in self.root.rglob("*") if path.relative_to(self.root).parts[0] not in fixed)
        return sum(path.stat().st_size for path in files if path.is_file()) / len(self.rows())


@pytest.mark.parametrize("weeks", [9, pytest.param(52, marks=pytest.mark.slow)])
def test_weekly_refreshes_keep_every_promise(workspace, built, site, recipe_rows, save_table, faults, weeks):
    shutil.copy(built / "backbone.safetensors", workspace.root)
    year, sizes = Year(workspace.root, site, recipe_rows, save_table, seed=weeks), []
    for planted in islice(year.weeks(), weeks):
        year.week += 1
        year.run_dags()
        assert faults(workspace) == []
        rows = year.rows()
        assert [row for row in rows if year.splits.setdefault(row["id"], row["split"]) != row["split"]] == []
        assert year.forgotten.isdisjoint(row["id"] for row in rows)
        if planted is not None:
            assert (len(year.sent), find_problems(year.workspace)) == (planted, []), year.sent[-2:]
            sizes += [year.bytes_per_row()] if weeks > 9 else []
        if (workspace.root / "dishlens.toml").read_text() == year.settings:  # No command runs on a mistake in it.
            photo = workspace.root / rows[0]["photo"]
            assert len(dishlens.search(photo, workspace=workspace.root)) == 5
            assert dishlens.caption(photo, workspace=workspace.root)
        print(f"Week {year.week}: {len(rows)} rows, {len(year.sent)} notices; bytes a row after gc:", sizes[-1:])
    assert len(year.sent) >= weeks // 5
    if sizes:
        third = len(sizes) // 3
        assert sum(sizes[-third:]) < 1.1 * sum(sizes[third : 2 * third])
