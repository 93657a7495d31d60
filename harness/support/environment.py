"""The machine and libraries that a run happens on."""

import contextlib
import ctypes
import functools
import os
import platform
import subprocess
import sys
from importlib import metadata
from typing import Any

from ..errors import UsageError
from .progress import say

LIBRARIES = ("unseen-harness", "numba", "numpy", "scikit-learn", "scipy", "torch")
NO_DRIVER = "there is no NVIDIA driver"


# Counting GPUs is not enough: torch counts a card that its build or the driver cannot run.
PROBE = """
import torch
try:
    (torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")).relu().sum().item()
    print(torch.cuda.device_count())
except Exception as error:
    print(str(error).strip().partition(chr(10))[0] or type(error).__name__)
"""


@functools.cache
def _probed() -> int | str:
    """Return how many GPUs torch can use, or why none. Another process tries them."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return NO_DRIVER
    answer = (_output(sys.executable, "-P", "-c", PROBE) or "torch crashed").splitlines()[-1]
    return int(answer) if answer.isdecimal() else answer.removesuffix(".")


def gpus() -> int:
    """Return the number of GPUs on which torch can run a kernel."""
    return found if isinstance(found := _probed(), int) else 0


@functools.cache
def choose_device(wanted: str) -> str:
    """Return "cuda" if it is allowed and a kernel runs there, and otherwise "cpu".

    Where there is a driver but no kernel runs, this says why, once.
    """
    if wanted == "cpu" or gpus():
        return "cpu" if wanted == "cpu" else "cuda"
    if wanted == "cuda":
        raise UsageError(f"--device cuda cannot be used: {_probed()}. Use --device cpu.")
    if _probed() != NO_DRIVER:
        say(f"Running on the CPU, since no kernel runs on the GPU: {_probed()}.")
    return "cpu"


def provenance(device: str) -> dict[str, Any]:
    """Describe where a record was made, with nothing that identifies a user or a host."""
    return {
        "versions": _versions(),
        "commit": _output("git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"),
        "device": device,
        "threads": _threads(),
        "platform": system(),
    }


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def system() -> str:
    return f"{platform.system()} {platform.machine()}"


def _threads() -> int:
    from threadpoolctl import threadpool_info

    return max((pool["num_threads"] for pool in threadpool_info()), default=1)


@functools.cache
def _output(*command: str) -> str | None:
    """Return what a command prints, or None if it fails."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return None
