"""The stages in order, for one process. The DAGs call the same stages, one per task."""

from pipelines.artifacts import Artifact
from pipelines.stages.dataset import build_dataset
from pipelines.stages.gate import publish
from pipelines.stages.vocabulary import build_vocabulary
from pipelines.workspace import Workspace


def build(workspace: Workspace) -> Artifact:
    """Bring the vocabulary and the dataset up to date, and publish the dataset if the gate passes it."""
    with workspace.lock("build"):
        return publish(workspace, build_dataset(workspace, build_vocabulary(workspace).key).key)
