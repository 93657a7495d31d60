"""Independent random streams, each named by what it is for."""

import hashlib
import random

import numpy as np


def generator(*names: str | int) -> np.random.Generator:
    """A generator that depends on `names` and on nothing that ran before."""
    return np.random.default_rng(_entropy(names))


def seed_globals(*names: str | int) -> None:
    """Seed the generators that a model reaches without `ctx.rng`."""
    import wrapt  # it loads asyncio, which commands that run nothing can do without

    seed = _entropy((*names, "globals")) % 2**32
    random.seed(seed)
    np.random.seed(seed)
    # Runs now if torch is loaded, and otherwise when a model imports it in the middle of a call.
    wrapt.register_post_import_hook(lambda torch: torch.manual_seed(seed), "torch")


def _entropy(names: tuple[str | int, ...]) -> int:
    return int.from_bytes(hashlib.sha256("/".join(map(str, names)).encode()).digest())
