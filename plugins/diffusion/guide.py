"""The Gaussian whose guess at a table's hidden numbers the network corrects."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

import harness

from ..shared import normal
from .bins import Bins, Floats
from .table_restorer import Cells

FARTHEST = 8  # standard deviations, at which a number is clipped
ROWS_AT_A_TIME = 1024


@dataclass(frozen=True)
class Guide:
    """One Gaussian over a table's straightened numbers."""

    bins: Bins
    mean: NDArray[np.float32]
    precision: NDArray[np.float32]

    @classmethod
    def fitted(cls, bins: Bins, rows: harness.Table, rng: np.random.Generator) -> Self:
        numbers, known = _numbers(bins, rows.values), rows.observed[:, ~bins.categorical]
        mean, precision = normal.expectation_maximisation(numbers, known, 1 / len(rows) + 1e-4, rng)
        return cls(bins, mean.astype(np.float32), precision.astype(np.float32))

    def cells(self, values: Floats, shown: harness.Mask, wanted: harness.Mask) -> Cells:
        """Return the network's inputs for these rows, on the CPU."""
        numeric = ~self.bins.categorical
        known, filled = shown[:, numeric], _numbers(self.bins, values) - self.mean
        variances = np.ones_like(filled)
        order = known.sum(1).argsort()  # rows with equally many holes need no padding
        for rows in np.split(order, range(ROWS_AT_A_TIME, len(order), ROWS_AT_A_TIME)):
            for part in normal.conditionals(filled[rows], known[rows], self.precision):
                filled[rows[part.rows]] = part.filled
                variances[rows[part.rows]] = part.scattered(part.covariances.diagonal(0, 1, 2))
        centres, log_scales = np.zeros((2, *values.shape), np.float32)
        centres[:, numeric] = filled + self.mean
        log_scales[:, numeric] = np.log(np.where(known, 1, variances).clip(1e-8)) / 2
        distances = (filled @ self.precision * filled).sum(1).clip(0)
        surprise = np.log((distances + 3) / (known.sum(1) + 3), dtype=np.float32)[:, None]
        arrays = self.bins.places(values), shown, wanted, centres, log_scales, surprise
        return Cells(*map(torch.tensor, arrays))


def _numbers(bins: Bins, values: Floats) -> NDArray[np.float32]:
    numbers = bins.straightened(values)[:, ~bins.categorical]
    return numbers.clip(-FARTHEST, FARTHEST).astype(np.float32)
