"""A kind of output that upkeep has never heard of is looked after as soon as it is declared."""

import pytest

from pipelines import flow
from pipelines.store import artifacts
from pipelines.store.artifacts import KINDS, Artifact, Spec
from pipelines.store.kinds import DatasetVersion
from pipelines.upkeep.forget import forget
from pipelines.upkeep.garbage import collect_garbage
from pipelines.upkeep.status import workspace_status
from pipelines.upkeep.verify import Verification


@pytest.fixture
def summarise(workspace):
    class Digest(Artifact):
        """The titles of a dataset."""

        folder = "digests"
        parents = {"dataset": DatasetVersion}  # noqa: RUF012

    def write(folder):
        (folder / "titles.txt").write_text("Dish 1")
        return {}

    yield lambda dataset: artifacts.ensure(workspace, Spec(Digest, 1, {"dataset": dataset.key}), write)
    del KINDS[Digest.folder]


def test_status_verify_gc_and_forget_cover_a_new_kind(workspace, dataset, summarise, grow):
    old = summarise(DatasetVersion.get(workspace, dataset))
    new = summarise(grow(workspace, 1))
    assert workspace_status(workspace)["stored"]["digests"] == 2

    (old.path / "titles.txt").write_text("Dish 2")
    verification = Verification(workspace)
    verification.run()
    assert [fault.path for fault in verification.faults] == [old.path / "titles.txt"]

    collect_garbage(workspace, delete=True)
    assert (old.path.exists(), new.path.exists()) == (False, True)

    assert new in forget(workspace, "dish-0-0", flow.build).deleted
    assert not new.path.exists()
