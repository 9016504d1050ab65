"""Find the model that a retraining starts from."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.models.files import VOCABULARY, load_model
from pipelines.models.promotions import loads
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.schema import VocabularyTable
from training.registry import MODELS

if TYPE_CHECKING:
    from training.model import Model

log = logging.getLogger(__name__)


@dataclass
class WarmStart:
    """Gives a new model the weights of an earlier one. After that, `used` is its key, if the sizes agreed."""

    earlier: TrainedModel
    dataset: DatasetVersion
    used: str | None = None

    def __call__(self, model: "Model") -> bool:
        from training.warm_start import carry_over

        name, bits = self.earlier.summary["name"], (_ids(self.earlier.path / VOCABULARY), _ids(self.dataset.path))
        if carry_over(load_model(self.earlier, "cpu"), model, *bits):
            self.used = self.earlier.key
            log.info("%s starts from its version %s", name, self.used)
        else:
            log.info("%s starts from random weights, as its last version has other sizes", name)
        return self.used is not None


def find_start(workspace: Workspace, spec: Spec, dataset: DatasetVersion) -> WarmStart | None:
    """From the same model on another dataset version: the promoted one, else the latest."""
    takedowns = read_takedowns(workspace)
    earlier = [
        model
        for model in TrainedModel.history(workspace)
        if all(model.inputs[name] == spec.inputs[name] for name in ("model", "encoders"))
        and model.inputs["dataset"] != dataset.key
        and loads(model)
        and not takedowns.taint(model)
    ]
    promoted = TrainedModel.current(workspace, MODELS[spec.inputs["model"]].task)
    return WarmStart(promoted if promoted and promoted in earlier else earlier[-1], dataset) if earlier else None


def _ids(folder: Path) -> list[int]:
    """The id of each bit's entry."""
    return list(VocabularyTable(folder).arrow("id", "position").sort_by("position")["id"].to_pylist())
