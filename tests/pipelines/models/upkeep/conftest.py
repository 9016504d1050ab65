import shutil

import pytest

from pipelines import artifacts, flow
from pipelines.stages.importing import ImportOptions, import_path
from pipelines.upkeep.verify import Verification
from pipelines.workspace import Workspace
from tests.crawlers.sites import Site
from tests.pipelines.models.upkeep.jobs import Job

MODELS = ["cca", "common-3", "nearest"]


@pytest.fixture(scope="session")
def trained_once(built, tmp_path_factory):
    root = shutil.copytree(built, tmp_path_factory.mktemp("trained") / "workspace")
    workspace = Workspace(root)
    flow.retrain(workspace, artifacts.current(workspace, "dataset").key, MODELS)
    return root


@pytest.fixture
def served(trained_once, workspace):
    """The test's workspace, with a dataset, promoted models and a report."""
    shutil.copytree(trained_once, workspace.root, dirs_exist_ok=True)
    return workspace


@pytest.fixture
def grow(write_table, tmp_path):
    """Adds a source of new recipes, and gives the new dataset version."""

    def add(workspace, seed, splits=("train", "train", "val", "val")):
        import_path(workspace, write_table(tmp_path / f"more-{seed}", splits, seed), ImportOptions(f"more-{seed}"))
        return flow.build(workspace)

    return add


@pytest.fixture
def command(workspace):
    """Like `cli`, but quick for commands that load torch."""
    return lambda *arguments, status=0: Job(workspace.root, *arguments).finish(status)


@pytest.fixture(scope="session")
def faults():
    def find(workspace):
        check = Verification(workspace)
        check.run()
        return check.faults

    return find


@pytest.fixture(scope="session")
def contents():
    """The bytes of each file under a folder, but for the locks."""

    def read(root):
        files = (path for path in root.rglob("*") if path.is_file() and "locks" not in path.parts)
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}

    return read


@pytest.fixture
def site():
    with Site() as server:
        yield server
        server.shutdown()
