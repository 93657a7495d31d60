"""The scale on which a table's numbers are compared, which no single cell can distort."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

BULK = 3  # standard deviations either side of the centre, within which the scale is linear
BEND = 0.25  # beyond the bulk, a value e times as far out measures this much more
EXTREME_SHARE = 0.02  # of the values on either side of the median


@dataclass(frozen=True)
class Scales:
    """An increasing map for each column: linear over the bulk of it, and logarithmic beyond.

    Attributes:
        centres: (column,): the mean, once the most extreme values are pulled in to the next ones.
        deviations: (column,): the standard deviation of those same values.
    """

    centres: Floats
    deviations: Floats

    @classmethod
    def of(cls, values: Floats, observed: NDArray[np.bool_]) -> Self:
        """Estimate the scales from the known cells of (row, column)."""
        columns = zip(values.T, observed.T, strict=True)
        centres, deviations = zip(*(_moments(one[known]) for one, known in columns), strict=True)
        return cls(np.array(centres), np.array(deviations))

    def measured(self, values: NDArray[Any]) -> Floats:
        """Map (..., column) to deviations from the centre, with far values drawn in."""
        plain = (values - self.centres) / self.deviations
        beyond = (abs(plain) - BULK).clip(0)
        return plain.clip(-BULK, BULK) + np.sign(plain) * BEND * np.log1p(beyond / BEND)

    def restored(self, measured: NDArray[Any]) -> Floats:
        """Map what `measured` gave back to the data's own units."""
        beyond = (abs(measured) - BULK).clip(0).astype(float)
        tails = np.sign(measured) * BEND * np.expm1((beyond / BEND).clip(max=100))
        return self.centres + self.deviations * (measured.clip(-BULK, BULK) + tails)


def _moments(known: Floats) -> tuple[float, float]:
    """Return a column's mean and standard deviation after winsorising it."""
    if not len(known):
        return 0.0, 1.0
    known = np.sort(known)
    median = known[len(known) // 2]
    offsets = known - median
    below, above = (_extremes(int(side.sum())) for side in (offsets < 0, offsets > 0))
    pulled_in = offsets.clip(offsets[below], offsets[-1 - above])
    # Where a lone cell is all that varies, its distance is the unit.
    return median + pulled_in.mean(), pulled_in.std() or abs(offsets).max() or 1.0


def _extremes(count: int) -> int:
    """Return how many of one side's values are pulled in. A rare value that repeats is kept."""
    return count if count < 2 else min(2 + int(EXTREME_SHARE * count), count - 1)
