"""Compile a C file on first use, and keep it in the user's cache folder. Callers do without it if need be."""

import ctypes
import hashlib
import logging
import os
import platform
import shlex
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs
import torch

FLAGS = ["-O3", "-shared", "-fPIC"]
# Named, not -march=native, as machines that share a home folder share the cache.
INSTRUCTIONS = {"AVX512": ["-mavx512f", "-mfma"], "AVX2": ["-mavx2", "-mfma"]}
THREADING = ("-fopenmp", "-fopenmp-simd")  # The second, for compilers without OpenMP's library, gives one thread.

log = logging.getLogger(__name__)


@cache
def load_library(source: Path) -> ctypes.CDLL | None:
    """The compiled file, or None where no compiler ($CC, else cc) builds it."""
    flags = [*FLAGS, *INSTRUCTIONS.get(torch.backends.cpu.get_cpu_capability(), [])]
    target = repr((flags, platform.system(), platform.machine(), platform.libc_ver()))
    name = f"{source.stem}-{hashlib.sha256(source.read_bytes() + target.encode()).hexdigest()[:16]}.so"
    with suppress(OSError):
        return _load_or_build(source, flags, platformdirs.user_cache_path("dishlens") / name)
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:  # The cache may be read-only.
        return _load_or_build(source, flags, Path(folder) / name)
    log.info("No C compiler could build %s, so this takes longer. Install gcc or clang to speed it up.", source.name)
    return None


def _load_or_build(source: Path, flags: list[str], library: Path) -> ctypes.CDLL:
    with suppress(OSError):  # It is missing or damaged.
        return ctypes.CDLL(str(library))
    library.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        aside = Path(folder) / library.name
        for threading in THREADING:
            command = [*shlex.split(os.environ.get("CC") or "cc"), *flags, threading, str(source), "-o", str(aside)]
            if subprocess.run(command, capture_output=True).returncode == 0:
                aside.replace(library)
                break
    return ctypes.CDLL(str(library))
