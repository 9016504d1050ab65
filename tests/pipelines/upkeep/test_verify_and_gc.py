import json
import os
import shutil
import threading

import pytest
import typer

from dishlens.cli import app
from pipelines import flow
from pipelines.dataset.gate.stage import hold_dataset
from pipelines.models.promote import rollback
from pipelines.models.train import train_model
from pipelines.store import artifacts
from pipelines.store.files import FORMAT_VERSION
from pipelines.store.kinds import DatasetVersion, ModelScores, Report, TrainedModel
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import forget
from pipelines.upkeep.garbage import collect_garbage


def flip_a_byte(path, at=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if at is None else data.index(at)] ^= 1
    path.write_bytes(data)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("datasets/*/recipes.parquet", flip_a_byte),
        ("datasets/*/manifest.json", cut_short),
        ("models/*/weights.safetensors", os.unlink),
        ("features/*/*/pooled.npy", flip_a_byte),
        ("features/*/*/manifest.json", os.unlink),
        ("photos/*/*", flip_a_byte),
        ("photos/*/*", os.unlink),
        ("raw/*.sqlite", cut_short),
        ("raw/*.sqlite", lambda path: flip_a_byte(path, b"soup with")),
        ("raw/*.sqlite", os.unlink),
        ("ledgers/splits/*", cut_short),
        ("ledgers/splits/*", os.unlink),
        ("verdicts/*.json", cut_short),
        ("encoders/*", shutil.rmtree),
    ],
)
def test_verify_names_what_is_damaged(served, faults, pattern, damage):
    damage(path := min(served.root.glob(pattern)))
    assert {path, path.parent} & {fault.path for fault in faults(served)}


def test_verify_does_not_call_an_empty_workspace_sound(workspace, command):
    assert f"{workspace.root} is empty" in command("verify").stdout


def test_verify_lists_every_fault_and_fails(served, command):
    assert json.loads(command("verify", "--json").stdout)["checked"]["photos"] == 64
    shutil.rmtree(TrainedModel.current(served, "retrieval").path)
    flip_a_byte(photo := min(served.root.glob("photos/*/*")))
    listed = command("verify", status=1).stdout
    assert f"{photo}: it no longer has the hash" in listed and "retrieval.json: it names models/" in listed


def test_gc_frees_only_what_nothing_needs(served, grow, command, contents, faults):
    first, unused = DatasetVersion.current(served), Report.current(served)
    versions = []
    for seed in (1, 2, 3):
        versions.append(grow(served, seed))
        if seed > 1:
            flow.retrain(served, versions[-1].key, ["common-3"])
    command("promote", "common-3")
    for name in ("notes/mine.txt", "models/mine/file", f"tmp/models-{first.key}/half", "curation/notes.md"):
        (served.root / name).parent.mkdir(parents=True, exist_ok=True)
        (served.root / name).write_text("x")

    before = contents(served.root)
    listed = json.loads(command("gc", "--json").stdout)
    assert contents(served.root) == before
    assert str(versions[0].path) not in command("gc", "--keep", 3).stdout
    assert json.loads(command("gc", "--delete", "--json").stdout) == {**listed, "deleted": True}

    after = contents(served.root)
    gone = before.keys() - after.keys()
    assert listed["bytes"] == sum(len(before[name]) for name in gone)
    kinds = {"datasets", "vocabularies", "models", "scores", "evaluations", "reports", "tmp"}
    assert kinds <= {name.partition("/")[0] for name in gone} <= {*kinds, "validations", "verdicts"}
    assert DatasetVersion.history(served) == [first, *versions[1:]]
    assert not unused.path.exists() and "models/mine/file" in after
    assert faults(served) == collect_garbage(served) == []
    command("run", "--models", "common-3")
    assert contents(served.root).keys() == after.keys()
    assert rollback(served)[0].summary["name"] == "nearest"
    assert "soup" in command("caption", next(served.root.glob("photos/*/*"))).stdout


@pytest.mark.parametrize(
    "clean", [lambda w: collect_garbage(w, delete=True), lambda w: forget(w, "dish-0-0", flow.build)]
)
def test_a_users_files_stay_though_their_folders_have_our_names(workspace, dataset, clean):
    theirs = ["tmp/notes.txt", "tmp/features/a.npy", "checkpoints/best.pt", "plans/week.json", "indexes/mine/file"]
    ours = [f"tmp/features/{dataset}-pooled-{dataset}/half", f"tmp/discarded-{dataset * 2}/half"]
    ours += [f"checkpoints/{dataset}.pt", f"plans/{dataset}-{dataset}.json", f"raw/.{dataset * 2}.partial-journal"]
    for name in [*theirs, *ours]:
        (path := workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
        os.utime(path, (0, 0))
    clean(workspace)
    assert [name for name in [*theirs, *ours] if (workspace.root / name).exists()] == theirs


def test_gc_frees_the_features_of_a_backbone_that_is_out_of_use(workspace, dataset, grow, configure):
    old = train_model(workspace, dataset, "cca").inputs["encoders"][0]
    grow(workspace, 1)
    assert not {"encoders", "features"} & {each.kind for each in collect_garbage(workspace)}
    collect_garbage(configure(replacing=("size = 64", "size = 96")), delete=True)
    assert not list(workspace.root.glob(f"*/{old}"))


def test_gc_waits_for_a_running_job_and_spares_a_retrainings_dataset(workspace, dataset, grow):
    held = hold_dataset(workspace)
    grow(workspace, 1)
    collector = threading.Thread(target=collect_garbage, args=[Workspace(workspace.root)], kwargs={"delete": True})

    def write(folder):
        collector.start()
        collector.join(0.5)
        assert collector.is_alive()
        (folder / "file").write_text("whole")
        return {}

    made = artifacts.ensure(workspace, artifacts.Spec(ModelScores, 1, {"dataset": held.key}), write)
    collector.join()
    assert (made.path / "file").read_text() == "whole" and held.path.exists()


def every_command(group, path=()):
    for name, each in group.commands.items():
        if hasattr(each, "commands"):
            yield from every_command(each, (*path, name))
        else:
            required = [option for option in each.params if option.required]
            flags = [option.opts[0] if option.opts[0].startswith("-") else None for option in required]
            yield [*path, name, *(word for flag in flags for word in filter(None, [flag, "x"]))]


def test_every_command_refuses_a_newer_workspace_untouched(workspace, command, contents):
    (workspace.root / "workspace.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    before = contents(workspace.root)
    # `extract` reads one file and has no use for a workspace.
    commands = [each for each in every_command(typer.main.get_command(app)) if each[0] != "extract"]
    assert len(commands) > 25
    for arguments in commands:
        assert "Upgrade dishlens" in command(*arguments, status=1).stderr, arguments
    assert contents(workspace.root) == before and len(list(workspace.root.iterdir())) == 1


def test_old_logs_and_verdicts_go(served, grow):
    old, new = (served.root / "airflow" / "logs" / "dag_id=retrain" / f"run_id={name}" for name in ("old", "new"))
    old.mkdir(parents=True), new.mkdir()
    os.utime(old, (0, 0))
    passing = grow(served, 1).key
    grow(served, 3)
    collect_garbage(served, delete=True)
    assert (old.exists(), new.exists(), list(served.root.glob(f"verdicts/{passing}.*"))) == (False, True, [])
