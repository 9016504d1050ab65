import json
import os
import pty
import subprocess
import sys

import pytest

import dishlens
from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.models.promote import promote
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.takedowns import read_takedowns
from pipelines.upkeep.forget import forget, preview


@pytest.fixture
def row(served):
    return next(row for row in RecipeTable(DatasetVersion.require(served)).rows() if row["split"] == "train")


def test_a_dry_run_lists_what_goes_and_changes_nothing(served, row, cli, contents):
    before = contents(served.root)
    plan = json.loads(cli("forget", row["id"], "--dry-run", "--json").stdout)
    assert (plan["ids"], plan["titles"], contents(served.root)) == ([row["id"]], [row["title"]], before)
    done = json.loads(cli("forget", row["id"], "--json").stdout)
    assert sorted(plan["paths"]) == sorted(done["paths"])
    assert plan["deleted"].keys() >= {"datasets", "models"}
    assert plan["learners"] == done["learners"] != []


@pytest.mark.parametrize(("answer", "status"), [("\n", 1), ("y\n", 0)])
def test_a_terminal_is_asked_first(served, row, answer, status):
    ours, theirs = pty.openpty()
    os.write(ours, answer.encode())
    command = [sys.executable, "-m", "dishlens", "forget", row["id"], "--workspace", served.root]
    result = subprocess.run(command, stdin=theirs, capture_output=True, text=True)
    os.close(ours), os.close(theirs)
    assert (result.returncode, (served.root / row["photo"]).exists()) == (status, bool(status))
    assert row["title"] in result.stderr


def test_the_model_that_wrote_titles_is_trained_again_also_after_a_break(served, row, picture, tmp_path):
    promote(served, "nearest")
    with pytest.raises(ZeroDivisionError):
        forget(served, row["id"], lambda _: 1 / 0)
    assert preview(served, row["id"]).subject.ids == [row["id"]]
    forget(served, row["id"], flow.build)
    model = TrainedModel.current(served, "captions")
    assert (model.summary["name"], read_takedowns(served).taint(model)) == ("nearest", False)
    picture(1).save(photo := tmp_path / "dinner.jpg")
    assert "soup" in str(dishlens.caption(photo, workspace=served.root))
    assert len(dishlens.search(photo, workspace=served.root)) == 5
