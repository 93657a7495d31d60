"""Numba's cache of compiled code, made safe for kernels that are spread over several files."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

# Numba notices an edit to a function's own file only, and these are compiled into the loops too.
INLINED = Path(__file__).with_name("lanes.py"), Path(__file__).parents[1] / "geometry.py"


def cached(**settings: Any) -> Callable[[Any], Any]:
    """`numba.njit`, kept on disk where some folder allows it."""
    version = hashlib.sha256(b"".join(path.read_bytes() for path in INLINED)).hexdigest()[:12]

    def decorate(function: Any) -> Any:
        function.__qualname__ += f"_{version}"  # which names its files in the cache
        kernel = njit(**settings)(function)
        # Where no folder can be written, it is compiled every time.
        with contextlib.suppress(RuntimeError, AttributeError):
            kernel.enable_caching()
        return kernel

    return decorate
