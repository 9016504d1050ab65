"""torch's fused oneDNN operators are private, so any release may change them. These tests fail when one does.

test_fusion.py holds the convolutions to the plain network's results.
"""

import re
from operator import attrgetter
from pathlib import Path

import pytest
import torch

import training
from training import devices

CONVOLUTION = "Tensor W, Tensor? B, int[] padding, int[] stride, int[] dilation, int groups"
SIGNATURES = {
    "_linear_pointwise.default": "Tensor X, Tensor W, Tensor? B, str attr, Scalar?[] scalars, str? algorithm",
    "_reorder_linear_weight.default": "Tensor self, int? batch_size=None",
    "_convolution_pointwise.default": f"Tensor X, {CONVOLUTION}, str attr, Scalar?[] scalars, str? algorithm",
    "_convolution_pointwise.binary": f"Tensor X, Tensor other, {CONVOLUTION}, str binary_attr, Scalar? alpha, "
    "str? unary_attr, Scalar?[] unary_scalars, str? unary_algorithm",
    "_reorder_convolution_weight.default": "Tensor self, int[2] padding=0, int[2] stride=1, int[2] dilation=1, "
    "int groups=1, int[]? input_size=None",
}

needs_onednn = pytest.mark.skipif(not devices.has_onednn(torch.device("cpu")), reason="oneDNN is called only on x86")


def test_the_source_calls_no_private_part_of_torch_but_these():
    source = "".join(path.read_text() for path in Path(training.__file__).parent.rglob("*.py"))
    called = set(re.findall(r"\btorch(?:\.\w+)*\._(?!_)\w+", source))
    assert called
    assert called <= {f"torch.ops.mkldnn.{name.partition('.')[0]}" for name in SIGNATURES}


@needs_onednn
@pytest.mark.parametrize("name", SIGNATURES)
def test_an_operator_keeps_its_signature(name):
    schema = str(attrgetter(name)(torch.ops.mkldnn)._schema)
    assert schema.endswith(f"({SIGNATURES[name]}) -> Tensor Y")


@needs_onednn
@pytest.mark.parametrize("has_bias", [True, False])
@torch.no_grad()
def test_onednn_multiplies_as_a_linear_layer_does(monkeypatch, has_bias):
    torch.manual_seed(0)
    x, layer = torch.randn(3, 5, 17), torch.nn.Linear(17, 9, bias=has_bias)
    expected = layer(x)
    monkeypatch.setattr(devices, "LEAST_PRODUCT", 0)
    monkeypatch.delattr(torch.nn.functional, "linear")  # So that it cannot fall back
    torch.testing.assert_close(devices.linear(x, layer.weight, layer.bias), expected)
