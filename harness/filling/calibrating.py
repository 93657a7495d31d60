"""Turns the variance of a gap's draws into the error to expect there, by what the check found."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .checking import Check

PRIOR_VALUES = 5  # imagined ones that need no correction, so that a small check cannot overdo it
BLENDS = 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75


@dataclass(frozen=True)
class Calibration:
    """A few draws give a noisy variance, and none at all where they agree by chance.

    So each gap's variance is blended with the usual one of its column, and then scaled.

    Attributes:
        blend: The share of the usual variance.
        usual: (column,): the mean variance of the checked values. NaN where there are none.
        factors: (column,): the squared errors of those values over their variances.
    """

    blend: float
    usual: NDArray[Any]
    factors: NDArray[Any]

    @classmethod
    def of(cls, check: Check, columns: int) -> Self:
        """Fit the factors, and the blend under which the checked errors are likeliest."""
        counts = np.bincount(check.columns, minlength=columns)
        errors, usual = (
            _means(check.columns, one, columns) for one in (check.squares, check.variances)
        )
        # Where no draws differed the errors must stand in, and where none was wrong, one might be.
        usual = np.where(usual == 0, np.where(errors > 0, errors, 1 / (counts + 2)), usual)
        ratios = np.nan_to_num(errors / usual, nan=1).clip(1 / (counts + 2) * (errors == 0))
        factors = ratios ** (counts / (counts + PRIOR_VALUES))

        def misfit(calibration: Self) -> float:
            """Return the errors' loss under a Laplace law, which a few large ones do not decide."""
            expected = calibration.expected(check.columns, check.variances)
            return float((np.log(expected) / 2 + np.sqrt(2 * check.squares / expected)).sum())

        return min((cls(blend, usual, factors) for blend in BLENDS), key=misfit)

    def expected(self, columns: NDArray[Any], variances: NDArray[Any]) -> NDArray[Any]:
        """Return the squared error to expect in gaps of these columns. It is never 0."""
        usual = self.usual
        if np.isnan(usual).any():  # a column that could not be checked has only its own draws
            own = _means(columns, variances, len(usual))
            usual = np.where(np.isnan(usual), np.where(own > 0, own, 1 / 2), usual)
        blended = (1 - self.blend) * variances + self.blend * usual.astype(variances.dtype)[columns]
        return blended * self.factors.astype(variances.dtype)[columns]


def _means(columns: NDArray[Any], values: NDArray[Any], count: int) -> NDArray[Any]:
    """Return each column's mean of the values, or NaN if it has none."""
    with np.errstate(invalid="ignore"):
        return np.bincount(columns, values, count) / np.bincount(columns, minlength=count)
