import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.errors import DishlensError
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import StudyTrial
from pipelines.store.workspace import Workspace

SPEC = Spec(StudyTrial, 1, {"input": "a"}, {"size": 1}, seed=0)


def test_each_part_of_a_spec_changes_its_key():
    others = [
        Spec(StudyTrial, 2, {"input": "a"}, {"size": 1}, 0),
        Spec(StudyTrial, 1, {"input": "b"}, {"size": 1}, 0),
        Spec(StudyTrial, 1, {"input": "a"}, {"size": 2}, 0),
        Spec(StudyTrial, 1, {"input": "a"}, {"size": 1}, 1),
    ]
    assert len({spec.key for spec in [SPEC, *others]}) == 5


def test_a_failed_write_leaves_nothing_and_a_rerun_finishes(workspace):
    def fail(folder):
        (folder / "half").write_text("x")
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        artifacts.ensure(workspace, SPEC, fail)
    assert StudyTrial.history(workspace) == []
    made = artifacts.ensure(workspace, SPEC, lambda folder: {"rows": 1})
    assert [path.name for path in made.path.iterdir()] == ["manifest.json"]


def test_runs_at_once_write_once(workspace):
    writes, start = [], threading.Barrier(4)

    def run(_):
        start.wait()
        return artifacts.ensure(workspace, SPEC, lambda folder: writes.append(folder) or {})

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(run, range(4)))) == 1
    assert len(writes) == 1


def test_a_workspace_of_a_newer_format_is_refused_untouched(tmp_path):
    (tmp_path / "workspace.json").write_text('{"format_version": 99}')
    with pytest.raises(DishlensError, match="Upgrade dishlens"):
        Workspace(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["workspace.json"]
