"""Independent random streams, each named by what it is for."""

import contextlib
import hashlib
import random
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

_pending: list[int] = []  # the seed that torch gets if a model imports it in the middle of a call


def generator(*names: str | int) -> np.random.Generator:
    """Return a random generator that depends on `names` and on nothing that ran before."""
    return np.random.default_rng(_entropy(names))


def seed_globals(*names: str | int) -> None:
    """Seed the generators that a model reaches without `ctx.rng`."""
    seed = _entropy((*names, "globals")) % 2**32
    random.seed(seed)
    np.random.seed(seed)
    _pending[:] = [seed]
    import wrapt  # it loads asyncio, which commands that run nothing can do without

    wrapt.register_post_import_hook(_seed_torch, "torch")  # at once, if torch is loaded


@contextlib.contextmanager
def globals_restored() -> Iterator[None]:
    """Restore the global generators after this block, so that the caller's numbers are unmoved."""
    python, numpy, torch = random.getstate(), np.random.get_state(), sys.modules.get("torch")
    with contextlib.ExitStack() as exits:
        if torch:  # asking for a GPU's state would start CUDA
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            exits.enter_context(torch.random.fork_rng(gpus))
        try:
            yield
        finally:
            _pending.clear()
            random.setstate(python)
            np.random.set_state(numpy)
            if not torch and (loaded := sys.modules.get("torch")):
                loaded.seed()  # as unforeseeable as if the caller had imported it


def _seed_torch(torch: Any) -> None:
    for seed in _pending:
        torch.manual_seed(seed)


def _entropy(names: tuple[str | int, ...]) -> int:
    return int.from_bytes(hashlib.sha256("/".join(map(str, names)).encode()).digest())
