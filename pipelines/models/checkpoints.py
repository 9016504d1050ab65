"""Training that a kill does not undo: it saves a checkpoint as it goes, until its output is stored."""

from typing import Generic

from pipelines.errors import training_errors
from pipelines.store import artifacts
from pipelines.store.artifacts import ArtifactT, Spec, Writer
from pipelines.store.files import replacing
from pipelines.store.workspace import Workspace


class CheckpointFile(Generic[ArtifactT]):
    """The state of the training that leads to the output of `spec`."""

    def __init__(self, workspace: Workspace, spec: Spec[ArtifactT]) -> None:
        self._workspace, self._spec = workspace, spec
        self.path = workspace.root / "checkpoints" / f"{spec.key}.pt"

    def load(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def save(self, state: bytes) -> None:
        with replacing(self.path) as aside:
            aside.write_bytes(state)

    def publish(self, train: Writer, snapshot: Spec[ArtifactT] | None = None) -> ArtifactT:
        """The output, trained unless it exists; or that of a `snapshot` on the way, which leaves the checkpoint."""
        spec = snapshot or self._spec
        with training_errors():
            artifact = artifacts.ensure(self._workspace, spec, train)
        if spec == self._spec:
            self.path.unlink(missing_ok=True)
        return artifact
