"""Shares a machine's cores and GPUs among its workers."""

import contextlib
import getpass
import itertools
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..support.environment import gpus
from ..support.folders import slug

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def share(count: int) -> dict[str, str]:
    """Return the environment that keeps one of `count` workers to its part of the cores."""
    if count == 1:
        return {}
    limits = [os.environ.get(name, "") for name in THREAD_LIMITS]
    threads = min([cores() // count, *map(int, filter(str.isdecimal, limits))])
    environment = dict.fromkeys(THREAD_LIMITS, str(max(threads, 1)))
    return environment | {"TERM": "dumb"}  # progress bars would draw over each other


@contextlib.contextmanager
def own_gpu(device: str) -> Iterator[dict[str, str]]:
    """Yield the environment that gives a worker the GPU that the fewest others have taken.

    Workers on one node may belong to different processes, so each holds a lock on its place.
    """
    from filelock import FileLock, Timeout

    if device != "cuda":
        yield {}
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    devices = visible.split(",") if visible else list(map(str, range(gpus())))
    for turn, name in ((turn, name) for turn in itertools.count() for name in devices):
        path = Path(tempfile.gettempdir(), f"harness-gpu-{slug(getpass.getuser(), name)}-{turn}")
        try:
            lock = FileLock(path).acquire(blocking=False)
        except Timeout:
            continue
        with lock:
            yield {"CUDA_VISIBLE_DEVICES": name}
        return


def cores() -> int:
    """Count the cores that this process may use, within any limit of its container."""
    from joblib import cpu_count

    return int(cpu_count())
