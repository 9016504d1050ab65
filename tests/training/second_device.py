"""A simulated accelerator. Its tensors compute on the CPU, and refuse what a GPU's would.

As with CUDA, an operator fails if its tensors lie on both devices, and so does `numpy()`. As with Apple's GPUs, there
are no 64-bit floats. torch cannot forget a backend, so call `install` only in a process of its own.
"""

from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

NAME = "simulated"
CPU = torch.device("cpu")

aten = torch.ops.aten
COPIES = {aten.copy_, aten._to_copy, aten.to, aten._has_compatible_shallow_copy_type}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}  # Their indices may be on the CPU.

calls = Counter()  # The operators that have run on the device


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        if values.dtype == torch.float64:
            raise TypeError(f"The {NAME} device has no float64")
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        with torch.inference_mode(values.is_inference()):
            tensor = cls._make_wrapper_subclass(cls, values.shape, **layout, device=torch.device(NAME, 0))
        tensor.on_cpu = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return dispatch(operator, args, kwargs or {})

    def tolist(self):
        return self.on_cpu.tolist()

    def __repr__(self):
        return f"{NAME} {self.on_cpu!r}"

    def __reduce_ex__(self, protocol):
        return self.on_cpu.__reduce_ex__(protocol)

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        return torch.nn.Parameter(copy, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copy


def dispatch(operator, args, kwargs):
    leaves = tree_leaves((args, kwargs))
    target = next((leaf.type for leaf in leaves if isinstance(leaf, torch.device)), None)
    if target != NAME and not any(isinstance(leaf, OnDevice) for leaf in leaves):
        return operator(*args, **kwargs)
    if operator.overloadpacket not in COPIES:
        checked = (args[0], args[2:]) if operator.overloadpacket in INDEXING else (args, kwargs)
        if any(type(leaf) is not OnDevice and torch.is_tensor(leaf) and leaf.ndim for leaf in tree_leaves(checked)):
            raise RuntimeError(f"Expected all tensors to be on the same device, but {operator} got {NAME} and cpu")
    calls[operator.overloadpacket.__name__] += 1
    given = {id(getattr(leaf, "on_cpu", leaf)): leaf for leaf in leaves if torch.is_tensor(leaf)}
    args, kwargs = tree_map_only(OnDevice, lambda tensor: tensor.on_cpu, (args, kwargs))
    args, kwargs = tree_map_only(torch.device, lambda device: CPU, (args, kwargs))
    result = operator(*args, **kwargs)
    if operator.overloadpacket is aten.to and target:
        result = result.clone()
    if target not in (None, NAME):
        return result
    return tree_map_only(
        torch.Tensor, lambda values: given[id(values)] if id(values) in given else OnDevice(values), result
    )


class Factories(TorchDispatchMode):
    """Sees the operators that are given the device but none of its tensors, such as `zeros`."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        return dispatch(operator, args, kwargs or {})


class Backend(_DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


def lstm_cell(input_gates, hidden_gates, memory, input_bias, hidden_bias):
    """torch expects every device but the CPU to have this kernel."""
    i, f, g, o = (input_gates + hidden_gates + input_bias + hidden_bias).chunk(4, dim=1)
    memory = f.sigmoid() * memory + i.sigmoid() * g.tanh()
    return o.sigmoid() * memory.tanh(), memory, memory


def install():
    _setup_privateuseone_for_python_backend(NAME, Backend())
    torch.autograd.set_multithreading_enabled(False)
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    install.library = library = torch.library.Library("aten", "IMPL")
    library.impl("_thnn_fused_lstm_cell", lstm_cell, "AutogradPrivateUse1")
    # `torch.tensor` goes past modes and subclasses, straight to the backend.
    library.impl("_to_copy", lambda *args, **kwargs: dispatch(aten._to_copy.default, args, kwargs), "PrivateUse1")
    Factories().__enter__()
