"""What every frozen photo encoder offers."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from training.devices import best_device, low_precision
from training.errors import TrainingError
from training.options import EncoderSpec


class Encoder(ABC):
    """Turns photos into named arrays. `fetch` fills a folder once; from then on the encoder is opened from it."""

    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        self.spec = spec
        self.device = best_device()
        self.batch_size = 8 if self.device.type == "cpu" else 64  # A small batch stays in the CPU's cache.

    @classmethod
    @abstractmethod
    def fetch(cls, spec: EncoderSpec, folder: Path, weights: Path | None) -> None:
        """Put the weights into `folder`: those of the given file, else the published ones."""

    @abstractmethod
    def prepare(self, photo: Image.Image) -> Tensor:
        """One RGB photo as the network's input. It is called from several threads."""

    @abstractmethod
    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        """The named features of stacked inputs."""

    def encode(self, inputs: list[Tensor]) -> dict[str, np.ndarray]:
        """The features of prepared photos, in half precision."""
        with torch.inference_mode(), low_precision(self.device):
            outputs = self.forward(torch.stack(inputs).to(self.device))
        features = {name: output.half().cpu().numpy() for name, output in outputs.items()}
        if not all(np.isfinite(array).all() for array in features.values()):
            raise TrainingError(f"{self.spec.name} gives features that are not finite. Check its weights.")
        return features
