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

LIBRARIES = ("unseen-harness", "numba", "numpy", "scikit-learn", "scipy", "torch")


@functools.cache
def gpus() -> int:
    """How many GPUs torch can use. It is asked in another process, if there is a driver."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return 0
    question = "import torch; print(torch.cuda.device_count())"
    return int(_output(sys.executable, "-P", "-c", question) or 0)


def choose_device(wanted: str) -> str:
    if wanted == "cpu":
        return wanted
    if wanted == "cuda" and not gpus():
        raise UsageError("--device cuda needs a GPU and a CUDA build of torch. Use --device cpu.")
    return "cuda" if gpus() else "cpu"


def provenance(device: str) -> dict[str, Any]:
    """Where a record was made, with nothing that identifies a user or a host."""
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
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return None
