"""Fetch a Hugging Face model into a folder, and open it from there. A model that cannot serve is refused by name."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from training.errors import TrainingError, first_line
from training.tower_options import PUBLISHED

PREPROCESSING = "preprocessor_config.json"

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Unsuitable(Exception):
    """Why a model cannot be an encoder."""


def fetch_photo_tower(name: str, folder: Path) -> None:
    with _fetching(name, "photo_encoder"):
        _save_tower(name, "vision_model", "pixel_values", folder)
        processor = transformers.AutoImageProcessor.from_pretrained(name, **_source(name))
        normalises = getattr(processor, "do_normalize", False)
        mean, std = (processor.image_mean, processor.image_std) if normalises else (0.0, 1.0)
        resample = getattr(processor, "resample", None) or Image.Resampling.BILINEAR
        (folder / PREPROCESSING).write_text(json.dumps({"image_mean": mean, "image_std": std, "resample": resample}))


def fetch_text_tower(name: str, folder: Path) -> None:
    with _fetching(name, "text_encoder"):
        _save_tower(name, "text_model", "input_ids", folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **_source(name))
        if tokenizer.pad_token is None:
            raise Unsuitable("it writes text, and cannot read a padded one")
        tokenizer.save_pretrained(folder)


def open_tower(folder: Path, device: torch.device) -> Any:
    kind = getattr(transformers, transformers.AutoConfig.from_pretrained(folder).architectures[0])
    tower, loading = kind.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    return _without_untrained(tower, loading).eval().requires_grad_(False).to(device)


def is_siglip(tower: Any) -> bool:
    return tower.config.model_type.startswith("siglip_")


@contextmanager
def _fetching(name: str, setting: str) -> Iterator[None]:
    try:
        yield
    except Unsuitable as error:
        raise TrainingError(f"{name} cannot be used, as {error}. Choose another {setting}.") from error
    except Exception as error:  # The hub's client raises many unrelated types.
        advice = f"Check the setting {setting}, and the network."
        raise TrainingError(f"Cannot get {name} ({first_line(error)}). {advice}") from error


def _source(name: str) -> dict[str, Any]:
    return {"revision": PUBLISHED[name].revision if name in PUBLISHED else "main", "trust_remote_code": False}


def _save_tower(name: str, part: str, reads: str, folder: Path) -> None:
    """Keep only the tower that is needed, so that a search loads no more than that."""
    config = transformers.AutoConfig.from_pretrained(name, **_source(name))
    if config.model_type.startswith("siglip2"):  # SigLIP 2 of a fixed size has the type `siglip`.
        raise Unsuitable("NaFlex takes photos of any shape, and only SigLIP of a fixed size is supported")
    if config.model_type == "timm_wrapper":
        raise Unsuitable("timm's models prepare photos in their own way, and serve only as features.backbone")
    if config.is_encoder_decoder:
        raise Unsuitable("it is an encoder with a decoder, and gives no one vector")
    whole, loading = transformers.AutoModel.from_pretrained(
        name, use_safetensors=True, output_loading_info=True, **_source(name)
    )
    tower = getattr(_without_untrained(whole, loading), part, whole)
    if tower.main_input_name != reads:
        raise Unsuitable(f"it reads {tower.main_input_name}, not {reads}")
    if part == "text_model" and tower is not whole and not is_siglip(tower):  # CLIP's towers share no space.
        raise Unsuitable("of the models that also read photos, only SigLIP of a fixed size can read the texts")
    tower.save_pretrained(folder)


def _without_untrained(model: Any, loading: dict[str, Any]) -> Any:
    """The library fills missing weights with random ones. A classifier lacks only a pooling layer, and needs none."""
    missing = sorted(loading["missing_keys"])
    if others := [key for key in missing if not key.startswith("pooler.")]:
        raise Unsuitable(f"its weights lack {others[0]}")
    if missing:
        model.pooler = None
    return model
