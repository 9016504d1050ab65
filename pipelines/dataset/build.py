"""From the raw rows to the published dataset."""

from pipelines.dataset.gate.stage import publish
from pipelines.dataset.stage import build_dataset
from pipelines.store.artifacts import Artifact
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.stage import build_vocabulary


def build(workspace: Workspace) -> Artifact:
    """Bring the vocabulary and the dataset up to date, and publish the dataset if the gate passes it."""
    with workspace.lock("build"):
        return publish(workspace, build_dataset(workspace, build_vocabulary(workspace).key).key)
