import json
import random
import shutil
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest

from pipelines import flow
from pipelines.dataset.schema import LineTable, RecipeTable
from pipelines.errors import DishlensError, GateError, UsageError
from pipelines.features.store import FeatureStore
from pipelines.features.texts import TOWER, text_item
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling.reparse import reparse
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.models.promote import promote, rollback
from pipelines.models.train import train_model
from pipelines.store import artifacts, raw
from pipelines.store.artifacts import Spec
from pipelines.store.files import digest_of
from pipelines.store.kinds import DatasetVersion, EncoderWeights, TrainedModel
from pipelines.store.tables import read_table
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import forget
from pipelines.upkeep.garbage import collect_garbage
from tests.crawlers.sites import recipe_page
from tests.pipelines.jobs import Job, Trouble

SECRET = "Zanzibar"
DOOMED = {
    "id": "doomed",
    "title": f"{SECRET} pie",
    "ingredients": [f"2 leeks (from {SECRET})", "1 egg"],
    "instructions": [f"Bake as in {SECRET}."],
    "url": f"https://www.cook.example/{SECRET}-pie/",
    "split": "train",
    "image": 1000,
}
DOOMED_ID = digest_of(["house", "doomed"])
HOUSE = ImportOptions("house")


def holders(workspace, text):
    """The files that hold a text, also where it is compressed."""

    def read(path):
        if path.suffix == ".parquet":
            return str(read_table(path).to_pylist()).encode()
        if path.suffix == ".sqlite" and b"CREATE TABLE responses" in path.read_bytes():
            with closing(sqlite3.connect(path)) as db:
                bodies = [zlib.decompress(body) for (body,) in db.execute("SELECT body FROM responses")]
            return path.read_bytes() + b"".join(bodies)
        return path.read_bytes()

    files = [path for path in workspace.root.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
    return [path for path in files if text.lower().encode() in read(path).lower() + path.name.encode()]


def rows(workspace):
    return {row["key"]: row for row in RecipeTable(DatasetVersion.current(workspace)).rows()}


def stored_keys(workspace):
    with raw.snapshot(workspace) as snapshot:
        return {recipe.key for recipe in snapshot.recipes()}


@pytest.fixture
def table(workspace, dataset, save_table, recipe_rows):
    """The recipe has had another text and photo, is repeated in its table, and is in the promoted models' data."""
    import_path(workspace, save_table([{**DOOMED, "title": f"Old {SECRET}", "image": 1001}]), HOUSE)
    train_model(workspace, flow.build(workspace).key, "nearest")
    table = save_table([DOOMED, {**DOOMED, "note": "again"}, *recipe_rows(range(3))])
    import_path(workspace, table, HOUSE)
    flow.retrain(workspace, flow.build(workspace).key, ["cca", "nearest", "common-3"])
    return table


def test_a_recipe_leaves_no_trace_and_does_not_come_back(workspace, table, command, faults, tmp_path):
    before, photos = rows(workspace), set(workspace.root.glob("photos/*/*"))
    photo = workspace.root / before.pop("doomed")["photo"]
    store = FeatureStore(workspace, TrainedModel.current(workspace, "retrieval").inputs["encoders"][0])
    others = [row["photo"].split("/")[-1].split(".")[0] for row in before.values()]
    features = store.open(others)["grid"][np.arange(len(others))]
    folders = {path.relative_to(workspace.root).parts[0] for path in holders(workspace, SECRET)}
    assert {"raw", "datasets", "models"} <= folders

    said = command("forget", f"http://cook.example/{SECRET}-pie?utm_source=mail").stdout

    assert holders(workspace, SECRET) == holders(workspace, photo.stem) == faults(workspace) == []
    assert len(photos - set(workspace.root.glob("photos/*/*"))) == 2
    lines = [(row["id"], line) for row in before.values() for line in row["ingredient_lines"]]
    assert [(row["id"], row["line"]) for row in LineTable(DatasetVersion.current(workspace)).rows()] == lines
    assert {key: row["split"] for key, row in rows(workspace).items()} == {k: r["split"] for k, r in before.items()}
    assert np.array_equal(store.open(others)["grid"][np.arange(len(others))], features)
    learner = TrainedModel.current(workspace, "retrieval")
    assert f"cca (models/{learner.key})" in said and "`dishlens run`" in said
    assert TrainedModel.current(workspace, "captions").inputs["dataset"] == DatasetVersion.current(workspace).key
    assert "Dish" in command("search", table / "images" / "doomed.jpg", "--top", 100).stdout

    assert import_path(workspace, table, HOUSE).rejected == {"taken_down": 2}
    assert import_path(workspace, shutil.copytree(table, tmp_path / "moved")).rejected == {"taken_down": 2}
    flow.retrain(workspace, flow.build(workspace).key, ["cca", "nearest"])
    with pytest.raises(DishlensError, match="no earlier model"):
        rollback(workspace, "retrieval")
    collect_garbage(workspace, delete=True)
    assert holders(workspace, SECRET) == [] and not learner.path.exists() and not photo.exists()
    assert json.loads(command("forget", DOOMED_ID, "--json").stdout)["learners"] == []


@pytest.mark.parametrize("kills", [2, pytest.param(12, marks=pytest.mark.slow)])
def test_a_killed_takedown_is_finished_by_a_rerun(workspace, table, faults, tmp_path, kills):
    whole = Workspace(shutil.copytree(workspace.root, tmp_path / "whole"))
    steps = Job(whole.root, "forget", "doomed").finish().steps["forget"]
    for step in random.Random(0).sample(range(1, steps + 1), kills):
        killed = Workspace(shutil.copytree(workspace.root, tmp_path / f"killed-{step}"))
        Job(killed.root, "forget", "doomed", trouble=Trouble("kill", "forget", step)).finish(-9)
        assert len(rows(killed)) >= len(rows(whole))
        Job(killed.root, "forget", "doomed").finish()
        assert holders(killed, SECRET) == faults(killed) == [], step
        assert rows(killed) == rows(whole)
        assert TrainedModel.current(killed, "captions")


def test_a_shared_photo_stays_and_the_other_recipe_is_named(workspace, save_table, recipe_rows, faults):
    import_path(workspace, save_table([DOOMED, *recipe_rows([1], image=1000, split="train")]), HOUSE)
    flow.build(workspace)
    outcome = forget(workspace, DOOMED_ID, flow.build)
    other = rows(workspace)["r1"]
    assert (outcome.subject.photos, outcome.copies) == ([], [other["id"]])
    assert outcome.subject.sharing == {other["photo"]: [other["id"]]}
    assert faults(workspace) == []


def test_a_row_that_was_rejected_for_having_its_id_goes_too(workspace, save_table, recipe_rows, faults):
    table = save_table([DOOMED, {**DOOMED, "title": f"{SECRET} tart"}, *recipe_rows(range(3))])
    assert import_path(workspace, table, HOUSE).rejected == {"duplicate_id": 1}
    flow.build(workspace)
    forget(workspace, DOOMED_ID, flow.build)
    assert holders(workspace, SECRET) == faults(workspace) == []
    assert import_path(workspace, table, HOUSE).rejected == {"taken_down": 2}


def test_a_takedown_does_not_publish_a_stopped_version(workspace, save_table, recipe_rows, faults):
    import_path(workspace, save_table([DOOMED, *recipe_rows(range(20))]), HOUSE)
    flow.build(workspace)
    import_path(workspace, save_table(recipe_rows(range(5))), ImportOptions("house", replace=True))
    forget(workspace, DOOMED["url"], flow.build)  # It has left the source, but not the dataset.
    assert len(rows(workspace)) == DatasetVersion.current(workspace).summary["rows"] == 20
    assert holders(workspace, SECRET) == faults(workspace) == []
    with pytest.raises(GateError, match="20 rows became 5"):
        flow.build(workspace)


def test_words_that_it_once_had_do_not_come_back_under_another_name(workspace, save_table, recipe_rows):
    first, edited = {**DOOMED, "url": None}, {**DOOMED, "url": None, "title": "Leek pie"}
    for forms in ([first], [edited], []):
        import_path(workspace, save_table([*forms, *recipe_rows([1])]), ImportOptions("house", replace=True))
        flow.build(workspace)
    forget(workspace, "doomed", flow.build)
    copies = save_table([first, {**edited, "id": "edited"}], "copies")
    assert import_path(workspace, copies).rejected == {"taken_down": 2}


def test_forgetting_the_latest_source_leads_back_to_the_models_before_it(served, grow, faults):
    before = artifacts.current_keys(served, "dataset", "retrieval", "captions")
    flow.retrain(served, grow(served, 1, ["train"]).key, ["cca", "nearest", "common-3"])
    promote(served, "nearest")
    learners = forget(served, "more-1", flow.build, is_source=True).tainted
    assert artifacts.current_keys(served, "captions") == before[2:]
    flow.retrain(served, flow.build(served).key, ["cca", "nearest"])
    assert artifacts.current_keys(served, "dataset", "retrieval", "captions") == before
    collect_garbage(served, delete=True)
    assert len(learners) == 2 and [each for each in learners if each.path.exists()] == faults(served) == []


def test_a_whole_source_goes_though_it_is_most_of_the_dataset(workspace, save_table, recipe_rows, faults):
    big = save_table([DOOMED, *recipe_rows(range(30))], "big")
    import_path(workspace, big, HOUSE)
    import_path(workspace, save_table(recipe_rows(range(50, 55), foods="kale plum fig")), ImportOptions("small"))
    flow.build(workspace)
    assert len(forget(workspace, "house", flow.build, is_source=True).subject.ids) == 31
    assert set(DatasetVersion.current(workspace).inputs["raw"]) == {"small"}
    assert len(rows(workspace)) == len(list(workspace.root.glob("photos/*/*"))) == 5
    with pytest.raises(UsageError, match="taken down"):
        import_path(workspace, big, HOUSE)
    assert import_path(workspace, big).rejected == {"taken_down": 31}
    assert holders(workspace, SECRET) == faults(workspace) == []

    forget(workspace, "small", flow.build, is_source=True)
    assert artifacts.roles(workspace) == faults(workspace) == []


def test_crawls_and_reparses_do_not_bring_it_back(workspace, site, faults):
    site.add_recipes(range(4))
    site.routes["/recipes/2"] = recipe_page(2, name=f"{SECRET} pie")
    crawl(workspace, site.url)
    photo = workspace.root / next(
        row["photo"] for row in RecipeTable(flow.build(workspace)).rows() if SECRET in row["title"]
    )
    forget(workspace, f"{site.url}/recipes/2", flow.build)
    site.listed["/recipes/2"] = "2030-01-01"
    site.requests.clear()
    crawl(workspace, site.url)
    reparse(workspace)
    assert site.asked("/recipes/2") == []
    (workspace.root / "dishlens.toml").write_text(f'[sources.renamed]\nurl = "{site.url}"')
    assert crawl(Workspace(workspace.root), "renamed").changes["added"] == 3
    assert holders(workspace, SECRET) == faults(workspace) == [] and not photo.exists()


def test_its_text_vectors_go(workspace, save_table, recipe_rows):
    import_path(workspace, save_table([DOOMED, *recipe_rows([1])]), HOUSE)
    flow.build(workspace)
    encoder = artifacts.ensure(workspace, Spec(EncoderWeights, 1, {}, {"kind": TOWER}), lambda folder: {})
    store = FeatureStore(workspace, encoder.key)
    items = [text_item(DOOMED["title"]), text_item("Dish 1")]
    store.add(items, [{"embedding": np.eye(2)}])
    forget(workspace, "doomed", flow.build)
    assert store.missing(items) == items[:1]


def test_an_unclear_request_removes_nothing(workspace, save_table, recipe_rows, command):
    for name in ("one", "two"):
        import_path(workspace, save_table(recipe_rows([1])), ImportOptions(name))
    assert "Several sources" in command("forget", "r1", status=2).stderr
    assert "--source" in command("forget", "one", status=2).stderr
    assert "either" in command("forget", "r1", "--source", "one", status=2).stderr
    for arguments in (["r2"], [""], ["https://cook.example/"], ["--source", "three"]):
        assert "nothing was removed" in command("forget", *arguments, status=1).stderr
    assert stored_keys(workspace) == {"r1"} and not (workspace.root / "ledgers").exists()
