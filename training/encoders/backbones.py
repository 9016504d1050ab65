"""Image classifiers as photo encoders: any timm model, and torchvision's VGG-16 and AlexNet."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import torchvision
from PIL import Image
from safetensors.torch import load_file, save_file
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from training.encoders.base import Encoder
from training.encoders.cropping import seen_box
from training.encoders.fusion import fused
from training.errors import TrainingError, first_line
from training.options import EncoderSpec

WEIGHTS = "weights.safetensors"
PUBLISHED = ("vgg16", "alexnet")


class Trunk(nn.Module, ABC):
    """A classifier without its last layer. `network` has the names that weights files use."""

    network: Any  # A library's models share their methods, but no base class.
    mean: tuple[float, ...]
    std: tuple[float, ...]

    @abstractmethod
    def last_map(self, pixels: Tensor) -> Tensor:
        """The network's last feature map, or its last tokens. Nearly all the work is here."""

    @abstractmethod
    def read_out(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The grid and the pooled vector of that map."""

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.read_out(self.last_map(pixels))


class PublishedTrunk(Trunk):
    """The papers' networks: the last pooling grid, and the last hidden layer of 4,096."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        network = torchvision.models.get_model(name, weights="IMAGENET1K_V1" if pretrained else None)
        network.classifier[-1] = nn.Identity()
        self.network, self.mean, self.std = network, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

    def last_map(self, pixels: Tensor) -> Tensor:
        return self.network.features(pixels)

    def read_out(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return features.flatten(2).mT, self.network.classifier(self.network.avgpool(features).flatten(1))


class TimmTrunk(Trunk):
    def __init__(self, name: str, size: int, pretrained: bool) -> None:
        super().__init__()
        config = timm.get_pretrained_cfg(name)
        sized: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
        self.network = timm.create_model(name, pretrained=pretrained, num_classes=0, **sized)
        self.mean, self.std = self.network.pretrained_cfg["mean"], self.network.pretrained_cfg["std"]

    def last_map(self, pixels: Tensor) -> Tensor:
        return self.network.forward_features(pixels)

    def read_out(self, features: Tensor) -> tuple[Tensor, Tensor]:
        if features.ndim == 3:  # A transformer's tokens, of which the first are not regions
            grid = features[:, getattr(self.network, "num_prefix_tokens", 0) :]
        elif getattr(self.network, "output_fmt", "NCHW") == "NHWC":
            grid = features.flatten(1, 2)
        else:
            grid = features.flatten(2).mT
        return grid, self.network.forward_head(features, pre_logits=True)


def build_trunk(name: str, size: int, *, pretrained: bool) -> Trunk:
    """A network that maps normalised pixels (B, 3, size, size) to a grid (B, m, c) and a pooled vector."""
    if name not in PUBLISHED and not timm.is_model(name.removeprefix("timm/")):
        raise TrainingError(f"There is no backbone `{name}`. Set features.backbone to vgg16, alexnet or a timm model.")
    try:
        if name in PUBLISHED:
            return PublishedTrunk(name, pretrained)
        return TimmTrunk(name.removeprefix("timm/"), size, pretrained)
    except Exception as error:  # The hubs' clients raise many unrelated types.
        raise TrainingError(
            f"Cannot get the backbone {name} ({first_line(error)}). "
            "Check its name and the network, or set features.weights to a local file."
        ) from error


def load_weights(trunk: Trunk, path: Path) -> None:
    """Fill the whole trunk from a safetensors or PyTorch file. Any heads in the file are left out."""
    state: Any
    try:
        if path.suffix == ".safetensors":
            state = load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
        state = {key.removeprefix("module."): value for key, value in state.get("state_dict", state).items()}
    except Exception as error:
        raise TrainingError(f"{path} is not a file of plain weights. Save a state dict as .safetensors.") from error
    needed = {key: value for key, value in trunk.network.state_dict().items() if "num_batches_tracked" not in key}
    if unfit := [key for key, value in needed.items() if getattr(state.get(key), "shape", None) != value.shape]:
        raise TrainingError(
            f"{path} does not fit the backbone: {len(unfit)} of {len(needed)} weights, such as `{unfit[0]}`, are "
            "missing or of another shape. Set features.backbone to the network that it was saved from."
        )
    trunk.network.load_state_dict({key: state[key] for key in needed}, strict=False)


class Backbone(Encoder):
    """Gives `grid` and `pooled`. The grid covers the photo's `seen_box`, row by row."""

    def __init__(self, spec: EncoderSpec, folder: Path, device: str) -> None:
        super().__init__(spec, folder, device)
        self.trunk = build_trunk(spec.name, spec.size, pretrained=False)
        load_weights(self.trunk, folder / WEIGHTS)
        self.trunk.eval().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.last_map = fused(self.trunk, "last_map", self.device)
        # A whole line of each, as a loop over three channels would not be vectorised.
        self.mean = 255 * torch.tensor(self.trunk.mean, device=self.device).repeat(spec.size)
        self.std = 255 * torch.tensor(self.trunk.std, device=self.device).repeat(spec.size)

    @classmethod
    def fetch(cls, spec: EncoderSpec, folder: Path, weights: Path | None) -> None:
        trunk = build_trunk(spec.name, spec.size, pretrained=weights is None)
        if weights:
            load_weights(trunk, weights)
        state = {key: value.contiguous() for key, value in trunk.network.state_dict().items()}
        save_file(state, folder / WEIGHTS, metadata={"format_version": "1"})

    def prepare(self, photo: Image.Image) -> Tensor:
        box = seen_box(photo, self.spec)
        return torch.from_numpy(np.array(photo.resize((self.spec.size,) * 2, Image.Resampling.BICUBIC, box)))

    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        lines = batch.flatten(2).float().sub_(self.mean).div_(self.std)
        pixels = lines.view(batch.shape).permute(0, 3, 1, 2)  # Channels stay last in memory.
        grid, pooled = self.trunk.read_out(self.last_map(pixels))
        return {"pooled": pooled} if self.spec.crop else {"grid": grid, "pooled": pooled}
