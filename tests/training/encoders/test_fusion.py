import pytest
import torch

from training.encoders import fusion
from training.encoders.backbones import build_trunk

CPU = torch.device("cpu")


def uneven_trunk(name):
    """Fresh batch norms do next to nothing, so a wrong fold would not show."""
    torch.manual_seed(0)
    trunk = build_trunk(name, 64, pretrained=False).eval().requires_grad_(False)
    for norm in trunk.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
                values.uniform_(0.3, 1)
    return trunk


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "test_byobnet", "test_convnext", "seresnet18"])
def test_a_fused_network_has_no_batch_norm_and_the_same_features(monkeypatch, name, packed):
    monkeypatch.setattr(fusion, "has_bfloat16", lambda device: False)
    if not packed:  # As on a GPU
        monkeypatch.setattr(fusion, "has_onednn", lambda device: False)
    trunk = uneven_trunk(name)
    fast = fusion.fused(trunk, "last_map", CPU)
    assert not [module for module in fast.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    assert any(isinstance(module, fusion.PackedConv) for module in fast.modules()) == fusion.has_onednn(CPU)
    for count in (3, 1):
        pixels = torch.randn(count, 64, 64, 3).permute(0, 3, 1, 2)
        with torch.no_grad():
            torch.testing.assert_close(fast(pixels), trunk.last_map(pixels), rtol=1e-3, atol=1e-4)


def test_a_network_that_cannot_be_traced_runs_as_it_is():
    class Branching(torch.nn.Sequential):
        def forward(self, x):
            return self[0](x) if x.sum() > 0 else self[1](x)

    network = Branching(torch.nn.Conv2d(1, 1, 1), torch.nn.Conv2d(1, 1, 1))
    assert fusion.fused(network, "forward", CPU) == network.forward
