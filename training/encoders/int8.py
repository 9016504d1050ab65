"""A linear layer that multiplies in 8-bit integers on an x86 processor. It needs no calibration.

Each token is scaled on its own. So one token's outliers, which ruin a shared scale, spoil no other, and a result does
not depend on its batch. torch has no public operator for this; tests/training/encoders holds oneDNN's to their results.
"""

import torch
from torch import Tensor, nn

# Without VNNI, a processor adds each two products in 16 bits. 2 × 255 × 63 fits, so all give the same sums.
LARGEST_WEIGHT = 63
TINY = 1e-12
ROUNDER = 1.5 * 2**23  # Added to a float, it leaves the nearest integer in the last bits. A cast takes twice as long.


class Int8Linear(nn.Module):
    """It overwrites its input, as fresh memory for each step is slow.

    `zero_point` is the byte that stands for 0: a low one suits inputs that are hardly ever negative.
    """

    def __init__(self, layer: nn.Linear, zero_point: int = 128) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self.scales = weight.abs().amax(dim=1).clamp(min=TINY) / LARGEST_WEIGHT
        integers = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)
        self.zero_point, self.bias = zero_point, layer.bias.detach()
        self.offsets = -zero_point * integers.sum(dim=1) * self.scales  # Cheaper than oneDNN's own zero point
        self.zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        above, below = rows.amax(1, True) / (255 - self.zero_point), rows.amin(1, True) / -self.zero_point
        steps = torch.maximum(above, below).clamp(min=TINY)
        rounded = rows.mul_(steps.reciprocal()).add_(ROUNDER + self.zero_point).view(torch.int32).to(torch.uint8)
        sums = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, self.packed, self.scales, self.zeros, self.offsets, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, sums, steps, out=sums).unflatten(0, x.shape[:-1])
