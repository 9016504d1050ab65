"""Where networks run, and in what precision."""

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def low_precision(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """Run in bfloat16 where the hardware has it. Emulated, it is slower than 32 bits."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and native)
