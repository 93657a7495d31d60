"""Second holes: what a model hides in training, so that known values stand in for missing ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kinds.images.images import Images, Mask
from .splits import Corruption, Incomplete


def second_holes(train: Incomplete, corruption: Corruption | None = None) -> Corruption:
    """A way to hide more of the training examples.

    Args:
        train: The training data. Without a corruption, each example borrows the holes of an
            incomplete one. If all are complete, each loses a random share of its values, or an
            image some rectangles and lines.
        corruption: The task's, as `ctx.corruption` gives it. It comes first.
    """
    if corruption:
        return corruption
    whole = train.observed.reshape(len(train), -1).all(1)
    return _assorted if whole.all() else _Borrowed(train.observed, np.flatnonzero(~whole))


@dataclass(frozen=True)
class _Borrowed:
    observed: Mask
    holed: NDArray[np.intp]

    def __call__(self, examples: Any, rng: np.random.Generator) -> Mask:
        return self.observed[rng.choice(self.holed, len(examples))]


def _assorted(examples: Any, rng: np.random.Generator) -> Mask:
    count, *others = examples.observed.shape
    if not isinstance(examples, Images):
        return rng.random((count, *others)) < rng.random((count, 1))
    places = np.indices(size := others[1:]).reshape(2, -1)
    offsets = places - rng.random((count, 2, 1)) * np.reshape(size, (2, 1))  # (image, axis, pixel)
    boxes = (abs(offsets) < rng.uniform(0.5, max(size) / 3 + 1, (count, 2, 1))).all(1)
    across = np.exp(2j * np.pi * rng.random((count, 1))) * (offsets[:, 0] + 1j * offsets[:, 1])
    lines = abs(across.real) < rng.uniform(0.5, 3.5, (count, 1))
    specks = rng.random(boxes.shape) < rng.random((count, 1))
    return ~np.choose(rng.integers(3, size=(count, 1)), [boxes, lines, specks]).reshape(
        -1, 1, *size
    )
