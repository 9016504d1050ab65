"""Pretrained transformers as frozen encoders: a tower of SigLIP, or a model for one kind of input (DINOv2, MiniLM)."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor, nn

from training.devices import low_precision
from training.encoders.base import Encoder
from training.errors import TrainingError, first_line
from training.options import EncoderSpec

PREPROCESSING = "preprocessor_config.json"
TEXT_TOKENS = 64  # SigLIP was trained on exactly so many, padding included, and reads any other number badly.

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@contextmanager
def _fetching(name: str, setting: str) -> Iterator[None]:
    try:
        yield
    except TrainingError:
        raise
    except Exception as error:  # The hub's client raises many unrelated types.
        advice = f"Check the setting {setting}, and the network."
        raise TrainingError(f"Cannot get {name} ({first_line(error)}). {advice}") from error


def _save_tower(name: str, part: str, reads: str, folder: Path) -> None:
    """Keep only the tower that is needed, so that a search loads no more than that."""
    whole = transformers.AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
    tower = getattr(whole, part, whole)
    if tower.main_input_name != reads:
        raise ValueError(f"it reads {tower.main_input_name}, not {reads}")
    if part == "text_model" and tower is not whole and not _is_siglip(tower):  # CLIP's towers share no space.
        raise ValueError("of the models that also read photos, only SigLIP of a fixed size can read the texts")
    tower.save_pretrained(folder)


class _PackedLinear(nn.Module):
    """A bfloat16 layer whose weights are laid out for the CPU once, not at every call, with SigLIP's GELU fused in."""

    def __init__(self, layer: nn.Linear, gelu: bool = False) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().bfloat16(), 256)
        self.bias = layer.bias.detach().bfloat16()
        self.after, self.algorithm = ("gelu", "tanh") if gelu else ("none", "")

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x.bfloat16(), self.weight, self.bias, self.after, [], self.algorithm)


def _open_tower(folder: Path, device: torch.device) -> Any:
    kind = getattr(transformers, transformers.AutoConfig.from_pretrained(folder).architectures[0])
    tower = kind.from_pretrained(folder, dtype=torch.float32).eval().to(device)
    with low_precision(device):
        if torch.is_autocast_enabled("cpu") and _is_siglip(tower) and tower.config.hidden_act == "gelu_pytorch_tanh":
            for block in tower.encoder.layers:
                for name, layer in list(block.self_attn.named_children()):
                    setattr(block.self_attn, name, _PackedLinear(layer))
                block.mlp = nn.Sequential(_PackedLinear(block.mlp.fc1, gelu=True), _PackedLinear(block.mlp.fc2))
    return tower


def _is_siglip(tower: Any) -> bool:
    return tower.config.model_type.startswith("siglip_")


class PhotoTower(Encoder):
    """Gives `embedding`. The whole photo is scaled to a square."""

    def __init__(self, spec: EncoderSpec, folder: Path, device: str) -> None:
        super().__init__(spec, folder, device)
        self.tower = _open_tower(folder, self.device)
        self.tower.use_head = False
        preprocessing = json.loads((folder / PREPROCESSING).read_text())
        self.mean = 255 * torch.tensor(preprocessing["image_mean"], device=self.device)
        self.std = 255 * torch.tensor(preprocessing["image_std"], device=self.device)
        self.resample = preprocessing["resample"]

    @classmethod
    def fetch(cls, spec: EncoderSpec, folder: Path, weights: Path | None) -> None:
        source = str(weights or spec.name)
        with _fetching(source, "photo_encoder"):
            _save_tower(source, "vision_model", "pixel_values", folder)
            shutil.copyfile(str(transformers.utils.cached_file(source, PREPROCESSING)), folder / PREPROCESSING)

    def prepare(self, photo: Image.Image) -> Tensor:
        return torch.from_numpy(np.array(photo.resize((self.spec.size,) * 2, self.resample)))

    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        pixels = ((batch - self.mean) / self.std).permute(0, 3, 1, 2)
        if not _is_siglip(self.tower):
            return {"embedding": self.tower(pixels).pooler_output.flatten(1)}
        tokens = self.tower(pixels, interpolate_pos_encoding=True).last_hidden_state
        # With the batch second in memory, the head's attention does not copy its weights for every token.
        return {"embedding": self.tower.head(tokens.transpose(0, 1).contiguous().transpose(0, 1))}


class TextTower:
    """Turns texts into vectors. `fetch` fills a folder once; from then on the tower is opened from it."""

    def __init__(self, folder: Path, device: str) -> None:
        self.device = torch.device(device)
        self.batch_size = 16 if self.device.type == "cpu" else 256
        self.tower = _open_tower(folder, self.device)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    @staticmethod
    def fetch(name: str, folder: Path) -> None:
        with _fetching(name, "text_encoder"):
            _save_tower(name, "text_model", "input_ids", folder)
            transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False).save_pretrained(folder)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row for the start of each text, in half precision."""
        tokens = self.tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            padding_side="right",
            truncation=True,
            max_length=TEXT_TOKENS,
            return_attention_mask=True,
            return_tensors="pt",
        ).to(self.device)
        with torch.inference_mode(), low_precision(self.device):
            return self._pool(tokens["input_ids"], tokens["attention_mask"]).half().cpu().numpy()

    def _pool(self, ids: Tensor, mask: Tensor) -> Tensor:
        if _is_siglip(self.tower):  # It attends to its padding too.
            return self.tower(ids).pooler_output
        states = self.tower(ids, attention_mask=mask).last_hidden_state
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
