import pytest
import torch

from training.encoders.int8 import Int8Linear
from training.options import Shortcuts

pytestmark = pytest.mark.skipif(not Shortcuts(int8=True).uses_int8("cpu"), reason="The operators are made for x86.")


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return torch.nn.Linear(256, 48).requires_grad_(False)


@pytest.mark.parametrize(("zero_point", "shape"), [(128, torch.nn.Identity()), (16, torch.nn.GELU())])
def test_torch_s_operators_still_give_the_product(layer, zero_point, shape):
    x = shape(torch.randn(3, 5, 256))
    found, expected = Int8Linear(layer, zero_point)(x.clone()), layer(x)
    assert 0 < (found - expected).norm() < 0.02 * expected.norm()


def test_the_largest_products_do_not_saturate(layer):
    layer.weight.copy_(torch.tensor([[1.0], [-1.0]]).repeat(24, 256))
    x = torch.ones(2, 256)
    torch.testing.assert_close(Int8Linear(layer)(x.clone()), layer(x))


def test_a_token_s_outliers_spoil_no_other(layer):
    x = torch.randn(4, 256)
    x[0, 7], x[1] = 1e4, 0
    together = Int8Linear(layer)(x.clone())
    assert torch.equal(together[2:], Int8Linear(layer)(x[2:]))
    assert torch.equal(together[1], layer.bias)
