"""A fine-tuned backbone as a photo encoder."""

import shutil
from pathlib import Path

from safetensors import safe_open
from torch import Tensor, nn

from training.encoders.backbones import WEIGHTS, Backbone, build_trunk, load_weights
from training.encoders.finetuning.heads import INGREDIENT_HIDDEN, hidden_layer
from training.errors import TrainingError
from training.options import EncoderSpec


class TunedBackbone(Backbone):
    """`grid` is the trunk's. `pooled` is the last hidden layer of the ingredient head, if there is that head."""

    def __init__(self, spec: EncoderSpec, folder: Path, device: str) -> None:
        super().__init__(spec, folder, device)
        self.hidden = _read_hidden_layer(folder / WEIGHTS).to(self.device)

    @classmethod
    def fetch(cls, spec: EncoderSpec, folder: Path, weights: Path | None) -> None:
        assert weights is not None, "A fine-tuned backbone has no published weights."
        try:
            load_weights(build_trunk(spec.name, spec.size, pretrained=False), weights)
        except TrainingError as error:
            raise TrainingError(
                f"{weights.parent} does not fit {spec.name} at {spec.size} px. A transformer takes only the size that "
                "it was fine-tuned at, so set features.size to that. Else delete the folder, and fine-tune again."
            ) from error
        shutil.copyfile(weights, folder / WEIGHTS)

    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        features = super().forward(batch)
        return {**features, "pooled": self.hidden(features["pooled"])}


def _read_hidden_layer(path: Path) -> nn.Module:
    prefix = f"heads.{INGREDIENT_HIDDEN}."
    with safe_open(path, "pt") as file:
        names = file.keys()
        state = {name.removeprefix(prefix): file.get_tensor(name) for name in names if name.startswith(prefix)}
    if not state:
        return nn.Identity()
    outputs, inputs = state["0.weight"].shape
    layer = hidden_layer(inputs, outputs)
    layer.load_state_dict(state)
    return layer
