"""What every frozen photo encoder offers."""

import logging
from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from training.devices import low_precision, stack_on
from training.errors import TrainingError, first_line
from training.options import EncoderSpec

log = logging.getLogger(__name__)


class Encoder(ABC):
    """Turns photos into named arrays. `fetch` fills a folder once; from then on the encoder is opened from it."""

    def __init__(self, spec: EncoderSpec, folder: Path, device: str) -> None:
        self.spec = spec
        self.device = torch.device(device)
        self.batch_size = 8 if self.device.type == "cpu" else 64  # A small batch stays in the CPU's cache.

    @classmethod
    @abstractmethod
    def fetch(cls, spec: EncoderSpec, folder: Path, weights: Path | None) -> None:
        """Put the weights into `folder`: those of the given file or folder, else the published ones."""

    @abstractmethod
    def prepare(self, photo: Image.Image) -> Tensor:
        """One RGB photo as the network's input. It is called from several threads."""

    @abstractmethod
    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        """The named features of stacked inputs."""

    def encode(self, inputs: list[Tensor]) -> dict[str, np.ndarray]:
        """The features of prepared photos, in half precision. If memory runs out, `batch_size` is halved for good."""
        parts: list[dict[str, np.ndarray]] = []
        while inputs:
            batch = inputs[: self.batch_size]
            try:
                parts.append(self._encode_batch(batch))
                inputs = inputs[len(batch) :]
            except (torch.OutOfMemoryError, MemoryError) as error:
                if len(batch) == 1:
                    raise TrainingError(
                        f"There is not enough memory for {self.spec.name} on one photo of {self.spec.size} px. "
                        "Free some, or choose a smaller size or network."
                    ) from error
                self.batch_size = len(batch) // 2
                log.info("Memory ran out, so %s now takes %d photos at a time", self.spec.name, self.batch_size)
            except (RuntimeError, ValueError, TypeError, AssertionError) as error:  # As networks refuse a size
                raise TrainingError(
                    f"{self.spec.name} cannot encode photos of {self.spec.size} px ({first_line(error)}). "
                    "Choose another size or network in dishlens.toml."
                ) from error
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _encode_batch(self, inputs: list[Tensor]) -> dict[str, np.ndarray]:
        with torch.inference_mode(), low_precision(self.device):
            outputs = {name: output.half() for name, output in self.forward(stack_on(self.device, inputs)).items()}
        if not all(output.abs().max().isfinite() for output in outputs.values()):
            raise TrainingError(f"{self.spec.name} gives features that are not finite. Check its weights.")
        return {name: output.cpu().numpy() for name, output in outputs.items()}
