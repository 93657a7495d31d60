"""Turns the variance of a gap's draws into the error to expect there, by what the check found."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .checking import Check

PRIOR_ERRORS = 3  # imagined ones that need no correction, so that a few cannot decide the factor
LEAST_TELLING = 0.05  # of the checked values. If next to none was wrong, that tells something too.
UNSEEN_ERRORS = 4  # usual ones that are added, since a small check tends to miss the largest
FEWEST_COUNTED = 4  # so that those at most double the squared error
BLENDS = 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75


@dataclass(frozen=True)
class Calibration:
    """A few draws give a noisy variance, and none at all where they agree by chance.

    So each gap's variance is blended with the usual one of its column, and then scaled.

    Attributes:
        blend: The share of the usual variance.
        usual: (column,): the mean variance of the checked values. NaN where there are none.
        factors: (column,): the squared errors of those values over their variances.
        least: (column,): what is expected at the least. It is 0 unless no checked value was wrong.
    """

    blend: float
    usual: NDArray[Any]
    factors: NDArray[Any]
    least: NDArray[Any]

    @classmethod
    def of(cls, check: Check, floor: Check | None, columns: int) -> Self:
        """Fit the factors, and the blend under which the checked errors are likeliest."""
        counts = np.bincount(check.columns, minlength=columns)
        errors, usual = (
            _means(check.columns, one, columns) for one in (check.squares, check.variances)
        )
        # Where no draws differed the errors must stand in, and where none was wrong, one might be.
        usual = np.where(usual == 0, np.where(errors > 0, errors, 1 / (counts + 2)), usual)
        ratios = np.nan_to_num(errors / usual, nan=1).clip(1 / (counts + 2) * (errors == 0))
        telling = np.maximum([check.telling(at) for at in range(columns)], LEAST_TELLING * counts)
        factors = ratios ** (telling / (telling + PRIOR_ERRORS))
        # The error that a faultless check may have missed is taken to be the floor's usual one.
        missed = _means(floor.columns, floor.squares, columns) if floor else np.zeros(columns)
        least = np.where(errors == 0, missed / (counts + 2), 0)

        def misfit(calibration: Self) -> float:
            """Return the errors' loss under a Laplace law, which a few large ones do not decide."""
            expected = calibration.expected(check.columns, check.variances)
            return float((np.log(expected) / 2 + np.sqrt(2 * check.squares / expected)).sum())

        best = min((cls(blend, usual, factors, least) for blend in BLENDS), key=misfit)
        return replace(best, factors=factors * (1 + UNSEEN_ERRORS / counts.clip(FEWEST_COUNTED)))

    def expected(self, columns: NDArray[Any], variances: NDArray[Any]) -> NDArray[Any]:
        """Return the squared error to expect in gaps of these columns. It is never 0."""
        usual = self.usual
        if np.isnan(usual).any():  # a column that could not be checked has only its own draws
            own = _means(columns, variances, len(usual))
            usual = np.where(np.isnan(usual), np.where(own > 0, own, 1 / 2), usual)
        blended = (1 - self.blend) * variances + self.blend * usual.astype(variances.dtype)[columns]
        factors, least = (one.astype(variances.dtype) for one in (self.factors, self.least))
        return np.maximum(blended * factors[columns], least[columns])


def _means(columns: NDArray[Any], values: NDArray[Any], count: int) -> NDArray[Any]:
    """Return each column's mean of the values, or NaN if it has none."""
    with np.errstate(invalid="ignore"):
        return np.bincount(columns, values, count) / np.bincount(columns, minlength=count)
