import os

import numpy as np
import pytest
import timm
import torch
from PIL import Image, ImageDraw

from training.encoders.backbones import Backbone, build_trunk
from training.encoders.cropping import food_box, seen_box
from training.errors import TrainingError
from training.options import EncoderSpec

SPEC = EncoderSpec(name="test_resnet", size=64)


@pytest.mark.parametrize(
    ("name", "size", "grid", "pooled"),
    [
        ("vgg16", 448, (196, 512), 4096),
        ("alexnet", 224, (36, 256), 4096),
        ("timm/resnet18.a1_in1k", 448, (196, 512), 512),
        ("vit_tiny_patch16_224", 96, (36, 192), 192),
        ("swin_tiny_patch4_window7_224", 224, (49, 768), 768),
    ],
)
def test_shapes(name, size, grid, pooled):
    with torch.device("meta"):
        outputs = build_trunk(name, size, pretrained=False).eval()(torch.zeros(2, 3, size, size))
    assert [output.shape for output in outputs] == [(2, *grid), (2, pooled)]


def test_a_weights_file_gives_the_features_of_its_network(tmp_path):
    network = timm.create_model("test_resnet", num_classes=7).eval()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.weight.data.uniform_(0.5, 1)
    torch.save({"state_dict": network.state_dict()}, tmp_path / "mine.pth")
    Backbone.fetch(SPEC, tmp_path, tmp_path / "mine.pth")
    backbone = Backbone(SPEC, tmp_path, "cpu")
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    features = backbone.encode([backbone.prepare(Image.fromarray(pixels))])

    normalised = (pixels / 255 - network.pretrained_cfg["mean"]) / network.pretrained_cfg["std"]
    with torch.no_grad():
        expected = network.forward_features(torch.tensor(normalised).float().permute(2, 0, 1)[None])[0].flatten(1).T
    assert features["grid"].dtype == np.float16
    assert np.linalg.norm(features["grid"][0] - expected.numpy()) < 0.03 * expected.norm()


def test_weights_of_another_network_are_an_error(tmp_path):
    torch.save(timm.create_model("test_efficientnet").state_dict(), tmp_path / "other.pth")
    with pytest.raises(TrainingError, match="does not fit the backbone"):
        Backbone.fetch(SPEC, tmp_path, tmp_path / "other.pth")


def test_a_weights_file_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"conv1.weight": MakesAFolder()}, tmp_path / "code.pth")
    with pytest.raises(TrainingError, match="not a file of plain weights"):
        Backbone.fetch(SPEC, tmp_path, tmp_path / "code.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("name", "message"), [("resnet1800", "no backbone"), ("resnet50t", r"features\.weights")])
def test_missing_weights_are_never_a_random_start(tmp_path, name, message):
    with pytest.raises(TrainingError, match=message):
        Backbone.fetch(EncoderSpec(name=name, size=64), tmp_path, None)


def test_the_crop_finds_food_on_a_plain_table():
    photo = Image.new("RGB", (400, 200), "white")
    assert food_box(photo) == (0, 0, 400, 200)
    ImageDraw.Draw(photo).ellipse((240, 40, 360, 160), fill="red")
    assert food_box(photo) == pytest.approx((240, 40, 360, 160), abs=10)


@pytest.mark.parametrize(
    ("size", "framing", "box"),
    [
        ((400, 200), "centre", (100, 0, 300, 200)),
        ((200, 300), "centre", (0, 50, 200, 250)),
        ((400, 200), "whole", (0, 0, 400, 200)),
    ],
)
def test_a_backbone_sees_the_centre_square_or_the_whole(size, framing, box):
    assert seen_box(Image.new("RGB", size), SPEC.model_copy(update={"framing": framing})) == box
