"""Fields of class labels on a grid, as the field tasks and their models exchange them.

Every array is a read-only copy, so nothing that a model is handed leads back to the truth.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..contract.examples import Examples
from ..errors import UsageError
from .arrays import check_range, frozen_copy, integers


@dataclass(frozen=True, eq=False)
class Fields(Examples):
    """A batch of label images.

    Attributes:
        labels: (field, row, column), in 0..classes-1.
        classes: The number of labels, from 2 to 256.
    """

    labels: NDArray[np.uint8]
    classes: int = 2

    by_default = True

    def __post_init__(self) -> None:
        labels = integers(self.labels, "Fields", ("N", "H", "W"))
        check_range(labels, "Fields", self.classes, "classes")
        vars(self).update(labels=frozen_copy(labels, np.uint8))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.labels[rows], self.classes)


@dataclass(frozen=True, eq=False)
class Pyramids(Examples):
    """The same fields at several resolutions.

    Attributes:
        levels: Coarsest first, each twice as fine as the last.
    """

    levels: tuple[Fields, ...]

    by_default = True

    def __post_init__(self) -> None:
        if len(self.levels) < 2:
            raise UsageError(f"A pyramid needs two levels or more, not {len(self.levels)}.")
        for coarse, fine in pairwise(self.levels):
            fields, height, width = coarse.labels.shape
            shape = (fields, 2 * height, 2 * width)
            if (fine.labels.shape, fine.classes) != (shape, coarse.classes):
                raise UsageError(
                    f"The level below {coarse.labels.shape} must be {shape} with "
                    f"{coarse.classes} classes, not {fine.labels.shape} with {fine.classes}."
                )

    def __len__(self) -> int:
        return len(self.levels[0])

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(tuple(level[rows] for level in self.levels))

    @property
    def classes(self) -> int:
        return self.levels[0].classes


@dataclass(frozen=True, eq=False)
class NoisyFields(Examples):
    """Fields seen through noise: a pixel is its class number plus `noise` times N(0, 1).

    Attributes:
        values: (field, row, column), with 0 where a pixel is missing.
        observed: Of the same shape. True means known.
        classes: The number of labels.
        noise: The standard deviation.
    """

    values: NDArray[np.float64]
    observed: NDArray[np.bool_]
    classes: int = 2
    noise: float = 1.0

    by_default = True

    def __post_init__(self) -> None:
        shapes = np.shape(self.values), np.shape(self.observed)
        if len(shapes[0]) != 3 or shapes[0] != shapes[1]:
            raise UsageError(f"Values and mask must share a shape (N, H, W), not {shapes}.")
        if not self.noise > 0:
            raise UsageError(f"The noise is a standard deviation above 0, not {self.noise}.")
        values = frozen_copy(np.where(self.observed, self.values, 0), np.float64)
        if not np.isfinite(values).all():
            raise UsageError("An observed pixel is NaN or infinite. Mark it as missing instead.")
        vars(self).update(values=values, observed=frozen_copy(self.observed, np.bool_))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.values[rows], self.observed[rows], self.classes, self.noise)

    def likelihood(self) -> NDArray[np.float64]:
        """Each class's likelihood, as (field, row, column, class), scaled to a largest of 1."""
        cost = ((self.values[..., None] - np.arange(self.classes)) / self.noise) ** 2 / 2
        cost *= self.observed[..., None]
        return np.exp(cost.min(axis=-1, keepdims=True) - cost)
