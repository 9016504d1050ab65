"""Pretrained transformers as frozen encoders: a tower of SigLIP, or a model for one kind of input (DINOv2, MiniLM)."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor

from training.devices import low_precision
from training.encoders import pretrained
from training.encoders.base import Encoder
from training.encoders.fast_siglip import FastPhotoTower, FastTextTower, pool
from training.errors import TrainingError, first_line
from training.options import EncoderSpec, Shortcuts, TextEncoderSpec

TEXT_TOKENS = 64  # SigLIP was trained on exactly so many, padding included, and reads any other number badly.


class PhotoTower(Encoder):
    """Gives `embedding`. The whole photo is scaled to a square."""

    def __init__(self, spec: EncoderSpec, folder: Path, device: str) -> None:
        super().__init__(spec, folder, device)
        self.tower = pretrained.open_tower(folder, self.device)
        self.tower.use_head = False
        self.int8 = spec.uses_int8(device)
        self.fast = FastPhotoTower(self.tower, self.int8, spec.merge_tokens) if _is_fast(spec, self) else None
        if self.int8:
            self.batch_size = 4
        preprocessing = json.loads((folder / pretrained.PREPROCESSING).read_text())
        self.mean = 255 * torch.tensor(preprocessing["image_mean"], device=self.device)
        self.std = 255 * torch.tensor(preprocessing["image_std"], device=self.device)
        self.resample = preprocessing.get("resample", Image.Resampling.BILINEAR)

    @classmethod
    def fetch(cls, spec: EncoderSpec, folder: Path, weights: Path | None) -> None:
        pretrained.fetch_photo_tower(str(weights or spec.name), folder)

    def prepare(self, photo: Image.Image) -> Tensor:
        return torch.from_numpy(np.array(photo.resize((self.spec.size,) * 2, self.resample)))

    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        with low_precision(self.device, enabled=not self.int8):
            return {"embedding": self._embed(((batch - self.mean) / self.std).permute(0, 3, 1, 2))}

    def _embed(self, pixels: Tensor) -> Tensor:
        if self.fast:
            return self.fast(pixels)
        if pretrained.is_siglip(self.tower):
            return pool(self.tower.head, self.tower(pixels, interpolate_pos_encoding=True).last_hidden_state)
        output = self.tower(pixels)
        if output.get("pooler_output") is not None:
            return output.pooler_output.flatten(1)
        states = output.last_hidden_state
        return states[:, 0] if states.dim() == 3 else states.mean(dim=(2, 3))  # The class token, or a grid's mean


class TextTower:
    """Turns texts into vectors. `fetch` fills a folder once; from then on the tower is opened from it."""

    fetch = staticmethod(pretrained.fetch_text_tower)

    def __init__(self, spec: TextEncoderSpec, folder: Path, device: str) -> None:
        self.spec, self.device = spec, torch.device(device)
        self.batch_size = 16 if self.device.type == "cpu" else 256
        self.tower = pretrained.open_tower(folder, self.device)
        self.int8 = spec.uses_int8(device)
        self.fast = FastTextTower(self.tower, self.int8, spec.merge_tokens) if _is_fast(spec, self) else None
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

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
        try:
            with torch.inference_mode(), low_precision(self.device, enabled=not self.int8):
                return self._embed(tokens["input_ids"], tokens["attention_mask"]).half().cpu().numpy()
        except (RuntimeError, ValueError, TypeError, IndexError, AttributeError) as error:  # As networks refuse inputs
            advice = "Choose another text_encoder."
            raise TrainingError(f"{self.spec.name} cannot encode texts ({first_line(error)}). {advice}") from error

    def _embed(self, ids: Tensor, mask: Tensor) -> Tensor:
        if self.fast:
            return self.fast(ids)
        if pretrained.is_siglip(self.tower):  # It attends to its padding too.
            return self.tower(ids).pooler_output
        states = self.tower(ids, attention_mask=mask).last_hidden_state
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def _is_fast(spec: Shortcuts, encoder: Any) -> bool:
    """Other networks than SigLIP run as they are."""
    return pretrained.is_siglip(encoder.tower) and (encoder.int8 or spec.merge_tokens)
