"""Second holes: what a model hides in training, so that known values stand in for missing ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .examples import Corruption, Examples, Mask


def second_holes(train: Examples, corruption: Corruption | None = None) -> Corruption:
    """Return a corruption that hides more of the training examples.

    Args:
        train: The training data. Without a corruption, each example borrows the holes of an
            incomplete one. If all are complete, each loses a random share of its values, or an
            image some rectangles and lines.
        corruption: The task's, as `ctx.corruption` gives it. It comes first.
    """
    if corruption:
        return corruption
    whole = train.observed.reshape(len(train.observed), -1).all(1)
    return _assorted if whole.all() else _Borrowed(train.observed, np.flatnonzero(~whole))


@dataclass(frozen=True)
class _Borrowed:
    observed: Mask
    holed: NDArray[np.intp]

    def __call__(self, examples: Examples, rng: np.random.Generator) -> Mask:
        return self.observed[rng.choice(self.holed, len(examples.observed))]


def _assorted(examples: Examples, rng: np.random.Generator) -> Mask:
    return examples.assorted_holes(rng)
