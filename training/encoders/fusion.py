"""Rewrite a frozen convolutional network so that it gives the same features sooner.

Each batch norm is folded into the convolution before it. On a CPU, a convolution then also takes over the sum and the
ReLU that follow it, and its weights are laid out once, not at every call.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import torch
from timm.layers import BatchNormAct2d
from torch import Tensor, fx, nn
from torch.nn.utils import fuse_conv_bn_eval

from training.devices import has_bfloat16, has_onednn


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return isinstance(module, BatchNormAct2d) or super().is_leaf_module(module, name)


class PackedConv(nn.Module):
    """relu(conv(x) + shortcut) as one call of oneDNN. The ReLU and the shortcut are optional."""

    def __init__(self, conv: nn.Conv2d, relu: bool, dtype: torch.dtype) -> None:
        super().__init__()
        self.geometry = conv.padding, conv.stride, conv.dilation, conv.groups
        self.weight = conv.weight.detach().to(dtype)
        self.bias = None if conv.bias is None else conv.bias.detach().to(dtype)
        self.relu = relu

    def forward(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        x = x.to(self.weight.dtype)
        if not self.weight.is_mkldnn:  # The best layout depends on the input's size.
            self.weight = torch.ops.mkldnn._reorder_convolution_weight(self.weight, *self.geometry, x.shape)
        convolve, layer = torch.ops.mkldnn._convolution_pointwise, (self.weight, self.bias, *self.geometry)
        if shortcut is None:
            return convolve(x, *layer, "relu" if self.relu else "none", [], "")
        return convolve.binary(x, shortcut.to(x.dtype), *layer, "add", 1.0, "relu" if self.relu else None, [], None)


def fused(network: nn.Module, method: str, device: torch.device) -> Callable[[Tensor], Tensor]:
    """A faster equivalent of a network's method, or the method itself where there is nothing to gain."""
    tracer = _Tracer()
    tracer.traced_func_name = method
    if sum(type(module) is nn.Conv2d for module in network.modules()) < 2:  # A transformer has one, for its patches.
        return getattr(network, method)
    try:
        traced = fx.GraphModule(network, tracer.trace(network))
    except Exception:  # Code that branches on its input cannot be traced, and fails in many unrelated ways.
        return getattr(network, method)
    for node in list(traced.graph.nodes):
        if type(_module(node)) is nn.Identity and len(node.args) == 1:
            _skip(node, node.args[0])
    for node in list(traced.graph.nodes):
        if type(conv := _module(node)) is nn.Conv2d:
            _call(node, _fold_norm(node, conv))
            if has_onednn(device) and conv.padding_mode == "zeros" and not isinstance(conv.padding, str):
                _pack(node, torch.bfloat16 if has_bfloat16(device) else torch.float32)
    traced.delete_all_unused_submodules()
    traced.recompile()
    return traced


def _fold_norm(node: fx.Node, conv: nn.Conv2d) -> nn.Conv2d:
    following = _only_user(node)
    norm: Any = following and _module(following)
    if following is None or type(norm) not in (nn.BatchNorm2d, BatchNormAct2d) or norm.running_mean is None:
        return conv
    if isinstance(norm, BatchNormAct2d) and type(norm.act) is not nn.Identity:
        _call(following, norm.act)
    else:
        _skip(following, node)
    return fuse_conv_bn_eval(conv, norm)


def _pack(node: fx.Node, dtype: torch.dtype) -> None:
    following = _only_user(node)
    if following and (shortcut := _shortcut(following, node)):
        following.prepend(node)  # The shortcut may have been computed after the convolution.
        node.args = (*node.args, shortcut)
        _skip(following, node)
        following = _only_user(node)
    relu = following is not None and type(_module(following)) is nn.ReLU
    if following and relu:
        _skip(following, node)
    _call(node, PackedConv(_module(node), relu, dtype))


def _shortcut(total: fx.Node, branch: fx.Node) -> fx.Node | None:
    """What `total` adds to a residual block's `branch`, as ResNets write it."""
    block = [kind for _, kind in total.meta.get("nn_module_stack", {}).values()][-1:]
    residual = any(kind.__name__ in ("BasicBlock", "Bottleneck") for kind in block)  # Other sums may broadcast.
    if residual and total.target is operator.add and total.args[0] is branch and isinstance(total.args[1], fx.Node):
        return total.args[1]
    return None


def _module(node: fx.Node) -> Any:
    return _owner(node).get_submodule(str(node.target)) if node.op == "call_module" else None


def _owner(node: fx.Node) -> fx.GraphModule:
    return cast("fx.GraphModule", node.graph.owning_module)


def _only_user(node: fx.Node) -> fx.Node | None:
    return next(iter(node.users)) if len(node.users) == 1 else None


def _call(node: fx.Node, module: nn.Module) -> None:
    """Make `node` call a module of its own, as the one that it called may be shared."""
    node.target = f"fused_{node.name}"
    _owner(node).add_submodule(node.target, module)


def _skip(node: fx.Node, replacement: Any) -> None:
    node.replace_all_uses_with(replacement)
    node.graph.erase_node(node)
