"""Which device to compute on, and in what precision. On a machine without an NVIDIA driver this loads no torch."""

import ctypes
import logging
import re
import warnings
from functools import cache
from pathlib import Path
from typing import Literal

from training.errors import TrainingError, first_line

DeviceSetting = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["bfloat16", "float16", "float32"]

NO_GPU = "torch finds no NVIDIA GPU"

log = logging.getLogger(__name__)


@cache
def choose_device(setting: DeviceSetting) -> str:
    """The type of torch device that the setting means here. `auto` never takes `mps`, which is untested."""
    if setting == "cpu" or (setting == "auto" and not _has_nvidia_driver()):
        return "cpu"
    problem = _mps_problem() if setting == "mps" else _cuda_problem()
    if problem is None:
        return "cuda" if setting == "auto" else setting
    if setting != "auto":
        raise TrainingError(f'The device is set to "{setting}", but {problem}. Set device = "auto" in dishlens.toml.')
    if problem != NO_GPU:
        log.warning('Using the CPU, as %s. To hide this message, set device = "cpu" in dishlens.toml.', problem)
    return "cpu"


@cache
def precision_of(device: str) -> Precision:
    """That in which encoders run. 16 bits are used only where the hardware has them: emulated, they are slower."""
    if device == "cpu":
        flags = Path("/proc/cpuinfo")
        return "bfloat16" if flags.exists() and "avx512_bf16" in flags.read_text() else "float32"
    if device == "cuda":
        import torch

        if torch.cuda.is_bf16_supported(including_emulation=False):
            return "bfloat16"
        if torch.cuda.get_device_capability() >= (7, 0):
            return "float16"
    return "float32"


def _has_nvidia_driver() -> bool:
    """torch reaches a GPU through this library, under WSL2 and in containers too. Importing torch takes seconds."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _cuda_problem() -> str | None:
    import torch

    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} was built without CUDA"
    with warnings.catch_warnings(record=True) as caught:  # Only a warning tells of a driver that is too old.
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            return _cannot_start(caught[0].message) if caught else NO_GPU
        try:
            name, (major, minor) = torch.cuda.get_device_name(), torch.cuda.get_device_capability()
        except RuntimeError as error:
            return _cannot_start(error)
    if torch.version.hip or any(_runs_on(arch, 10 * major + minor) for arch in torch.cuda.get_arch_list()):
        return None
    return f"torch {torch.__version__} does not support the {name} (compute capability {major}.{minor})"


def _cannot_start(cause: Exception | str) -> str:
    gist = first_line(cause).removeprefix("CUDA initialization: ").partition(". ")[0]
    return f"torch cannot start CUDA ({gist})"


def _runs_on(arch: str, capability: int) -> bool:
    """Machine code (`sm_80`) runs on later cards of its own generation, and PTX (`compute_80`) on all later ones."""
    built = int(re.sub(r"\D", "", arch))
    return built <= capability and (arch.startswith("compute_") or built // 10 == capability // 10)


def _mps_problem() -> str | None:
    import torch

    return None if torch.backends.mps.is_available() else "torch finds no Apple GPU"
