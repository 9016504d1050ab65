"""Train, save, load and use every registered model and encoder on a device, and compare with the CPU.

    python -m tests.training.device_checks cuda [NAME]...

test_second_device.py runs this on the simulated device. Each check prints a line of JSON with its error, if any.
"""

import json
import sys
import tempfile
import traceback
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import load, save, save_file

from tests.training import second_device
from tests.training.stand_ins import make_pairs, write_siglip
from training.captioning import titler
from training.encoders.backbones import WEIGHTS
from training.encoders.finetuning.labels import Labels
from training.encoders.finetuning.schedule import Schedule
from training.encoders.finetuning.tuner import FineTuner
from training.encoders.towers import TextTower
from training.evaluation import evaluate_model
from training.fitting import fit_model
from training.loop import Network
from training.model import Retriever, Run
from training.options import EncoderSpec, TextEncoderSpec
from training.registry import ENCODERS, MODELS, encoder_class
from training.retrieval import head, san
from training.warm_start import carry_over

SMALL = {"dimensions": 16, "attention_size": 8, "hidden_size": 16, "epochs": 1, "beam_width": 3, "samples": 4}
BACKBONE = EncoderSpec(name="test_resnet", size=64)
PHOTOS = [Image.fromarray(each) for each in np.random.default_rng(0).integers(256, size=(4, 9, 9, 3), dtype=np.uint8)]


class Checkpoint:
    state = None

    def load(self):
        return self.state

    def save(self, state):
        self.state = state


def require_on(device, module):
    assert {tensor.device.type for tensor in (*module.parameters(), *module.buffers())} == {device}


def require_alike(found, expected):
    cosines = torch.cosine_similarity(*(torch.tensor(each).float().flatten(1) for each in (found, expected)))
    assert cosines.min() > 0.97, cosines


def check_model(name, device, folder):
    entry, train, val, test = MODELS[name], make_pairs(24), make_pairs(100, seed=1), make_pairs(6, seed=2)
    options = entry.options("cpu", {key: SMALL[key] for key in SMALL.keys() & type(entry.defaults).model_fields})
    run = Run(name, checkpoint=Checkpoint(), device=device)
    model, _ = fit_model(entry, options, train, val, run)
    if isinstance(model, Network):
        earlier, run = model, replace(run, start=lambda new: carry_over(earlier, new, range(12), range(1, 13)))
        model, curve = fit_model(entry, options.model_copy(update={"epochs": 2}), train, val, run)
        assert len(curve) == 2
    require_on(device, model)

    stored = save({key: value.cpu().contiguous() for key, value in model.state_dict().items()})
    on_cpu, loaded = (entry.load()(options, json.loads(json.dumps(model.layout))).eval() for _ in range(2))
    on_cpu.load_state_dict(load(stored))
    loaded.load_state_dict(load(stored))
    loaded.to(device)
    assert evaluate_model(name, loaded, test, queries=6, seed=0)[name]["examples"]
    if isinstance(model, Retriever):
        found, expected = (each.search(test.photos, each.build_index(test.recipes)) for each in (loaded, on_cpu))
        np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())
    else:
        assert loaded.caption(test.photos) == on_cpu.caption(test.photos)


def fine_tune(device, folder):
    """Two steps, of which the second resumes from a checkpoint."""
    bits = np.array([[1, 0], [0, 1], [1, 1], [0, 1]])
    labels = Labels(lambda row, side: PHOTOS[row], ["soup", "pie"], np.array([0, 1, 0, 1]), ["leek", "egg"], bits)
    schedule = Schedule(photos=4, epochs=2, batch_size=4, learning_rate=1e-3, frozen=0.5, size=64, seed=0)
    run = Run("tuning", checkpoint=Checkpoint(), device=device)
    for steps in (1, 2):
        tuner = FineTuner(BACKBONE, None, labels, labels, schedule, run)
        tuner.advance(steps)
    require_on(device, tuner.model)
    assert len(tuner.curve) == 2
    tuner.export(folder)
    return BACKBONE, folder / WEIGHTS


def backbone(device, folder):
    save_file(timm.create_model(BACKBONE.name, zero_init_last=False).state_dict(), folder / WEIGHTS)
    return BACKBONE, folder / WEIGHTS


def photo_tower(device, folder):
    return EncoderSpec(name=str(write_siglip(folder, layers=5)), size=32, merge_tokens=True), None


SOURCES = {"backbone": backbone, "finetuned": fine_tune, "photo-tower": photo_tower}  # One for each kind of encoder


def check_encoder(kind, device, folder):
    spec, weights = SOURCES[kind](device, folder)
    spec, fetched = spec.model_copy(update={"kind": kind}), Path(tempfile.mkdtemp(dir=folder))
    encoder_class(spec).fetch(spec, fetched, weights)
    encoders = [encoder_class(spec)(spec, fetched, each) for each in (device, "cpu")]
    assert encoders[0].device.type == device
    found, expected = (encoder.encode(list(map(encoder.prepare, PHOTOS))) for encoder in encoders)
    for name in expected:
        require_alike(found[name], expected[name])


def check_text_tower(device, folder):
    TextTower.fetch(str(write_siglip(folder / "whole", layers=3)), folder)
    for spec in (TextEncoderSpec(name="exact"), TextEncoderSpec(name="fast", int8=True, merge_tokens=True)):
        require_alike(*(TextTower(spec, folder, each).encode(["pea soup", "lamb"]) for each in (device, "cpu")))


CHECKS = {
    **{name: partial(check_model, name) for name in MODELS},
    **{kind: partial(check_encoder, kind) for kind in ENCODERS},
    "text-tower": check_text_tower,
}


def planted_fault(device, folder):
    """A model that makes a tensor without naming the device."""
    with patch.object(san, "tanh", lambda x: x.tanh() * torch.ones(x.shape[-1])):
        check_model("san", device, folder)


def main(device, *names):
    if device == second_device.NAME:
        second_device.install()
        titler.STEPS = 5  # Simulated operators are slow.
    head.FEWEST_TITLES = 10
    errors = {}
    for name in names or CHECKS:
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            try:
                errors[name] = (CHECKS | {"planted-fault": planted_fault})[name](device, Path(folder))
            except Exception:
                errors[name] = traceback.format_exc()
        print(json.dumps({"check": name, "error": errors[name]}), flush=True)
    return any(errors.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
