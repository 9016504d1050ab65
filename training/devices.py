"""Make the most of a device: mixed precision, pinned memory and oneDNN. `hardware` chooses the device."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from training.hardware import precision_of

LEAST_PRODUCT = 2**26  # Multiplications. Below this, oneDNN's set-up for each new shape outweighs its speed.


def has_bfloat16(device: torch.device) -> bool:
    return precision_of(device.type) == "bfloat16"


def has_onednn(device: torch.device) -> bool:
    """Whether oneDNN's own operators can be called. They are made for x86."""
    x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and x86 and torch.backends.mkldnn.is_available()


def low_precision(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """Run in bfloat16 where the hardware has it. Older GPUs use float16, but not to train: gradients would vanish."""
    if precision_of(device.type) == "float16":
        return torch.autocast(device.type, torch.float16, enabled=enabled and not torch.is_grad_enabled())
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and has_bfloat16(device))


@contextmanager
def tensor_cores() -> Iterator[None]:
    """Let a GPU multiply in TensorFloat-32 whatever `low_precision` leaves in 32 bits. For training, not for scores."""
    products = torch.backends.cuda.matmul
    before, products.allow_tf32 = products.allow_tf32, True
    try:
        yield
    finally:
        products.allow_tf32 = before


def stack_on(device: torch.device, tensors: Sequence[Tensor]) -> Tensor:
    """One batch on the device. Its copy to a GPU starts from pinned memory, and does not block."""
    if device.type == "cuda" and all(tensor.is_cpu for tensor in tensors):
        pinned = torch.empty(len(tensors), *tensors[0].shape, dtype=tensors[0].dtype, pin_memory=True)
        return torch.stack(list(tensors), out=pinned).to(device, non_blocking=True)
    return torch.stack([tensor.to(device) for tensor in tensors])


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`. For inference on a CPU it goes to oneDNN, which on AMD's is twice as fast as the default."""
    if x.numel() * len(weight) >= LEAST_PRODUCT and not torch.is_grad_enabled() and has_onednn(x.device):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return torch.nn.functional.linear(x, weight, bias)
