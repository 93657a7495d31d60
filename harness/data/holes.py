"""Second holes: what a model hides in training, so that known values stand in for missing ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .images import Mask
from .splits import Corruption, Incomplete


def second_holes(train: Incomplete, corruption: Corruption | None = None) -> Corruption:
    """A way to hide more of the training examples.

    Args:
        train: The training data. Without a corruption, each example borrows the holes of an
            incomplete one. If all are complete, each loses a random share of its values.
        corruption: The task's, as `ctx.corruption` gives it. It comes first.
    """
    if corruption:
        return corruption
    whole = train.observed.reshape(len(train), -1).all(1)
    return _scattered if whole.all() else _Borrowed(train.observed, np.flatnonzero(~whole))


@dataclass(frozen=True)
class _Borrowed:
    observed: Mask
    holed: NDArray[np.intp]

    def __call__(self, examples: Any, rng: np.random.Generator) -> Mask:
        return self.observed[rng.choice(self.holed, len(examples))]


def _scattered(examples: Any, rng: np.random.Generator) -> Mask:
    count, *others = examples.observed.shape
    return rng.random((count, *others)) < rng.random((count, *[1] * len(others)))
