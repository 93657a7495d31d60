"""Has a model fill known values that it was not shown, and keeps how each came out."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..contract.fillable import Fillable, Filled
from ..contract.filler import Filler, Gaps

FEWEST_TELLING = 10  # checked values of a column
MOST_PAIRED_DRAWS = 8
CLEARLY_WORSE, CLEAR_DEVIATIONS = 1.5, 3  # times the floor's error, and standard errors from it
ROUGH = 1.5  # a factor between two errors, if it is within two standard errors


@dataclass(frozen=True)
class Check:
    """How a model did on each checked value.

    Attributes:
        columns: The place of the value's column.
        misses: The distance of the best guess from the truth, on the scale that ranks.
        scores: The continuous ranked probability score of the draws, which is proper.
        squares: The squared error of the best guess, in the data's own units.
        variances: The squared error that the draws expect. Empty without draws.
    """

    columns: NDArray[Any]
    misses: NDArray[Any]
    scores: NDArray[Any]
    squares: NDArray[Any]
    variances: NDArray[Any]

    @classmethod
    def of(cls, data: Fillable, tests: Iterable[tuple[Filler, Gaps]], draws: int) -> Self:
        """Check each filler on its gaps."""
        parts = [
            _checked(data, gaps, data.settled(gaps, one.fill(gaps, draws))) for one, gaps in tests
        ]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def count(self, column: int) -> int:
        return int(np.count_nonzero(self.columns == column))

    def telling(self, column: int) -> float:
        """Return how many errors decide a column's mean square: Kish's effective sample size."""
        squares = self.squares[self.columns == column].astype(float)
        return float(1 / np.square(squares / squares.sum()).sum()) if squares.any() else 0.0

    def is_rough(self, column: int, gaps: int) -> bool:
        """Return whether luck alone may put the error in so many gaps far from the checked one."""
        count, telling = self.count(column), self.telling(column)
        if not telling:  # no error was seen, so the size of one is a guess
            return True
        # The variance of the logarithm of the two mean squares' ratio, by the delta method
        variance = (count / telling - 1) * (1 / count + 1 / gaps)
        return bool(variance > np.log(ROUGH) ** 2)

    def score(self, gaps: NDArray[Any]) -> float:
        """Return the mean score, with each column weighed by its number of real gaps."""
        weights = gaps[self.columns] / np.bincount(self.columns)[self.columns]
        return float(np.average(self.scores, weights=weights + 1e-12))

    def against(self, floor: Self, column: int) -> float | None:
        """Return a column's error as a multiple of the floor's, if enough of it was checked."""
        if self.count(column) < FEWEST_TELLING:
            return None
        ours, theirs = (one.misses[self.columns == column].sum() for one in (self, floor))
        return float(ours / theirs) if theirs else np.inf if ours else 1.0

    def is_clearly_worse(self, floor: Self, column: int) -> bool:
        if (self.against(floor, column) or 0) <= CLEARLY_WORSE:
            return False
        excess = (self.misses - floor.misses)[self.columns == column]
        return bool(excess.mean() > CLEAR_DEVIATIONS * excess.std(ddof=1) / len(excess) ** 0.5)


def gain_in_words(ratio: float | None) -> str:
    """Say how an error compares with the floor's, given its multiple of that."""
    if ratio is None:
        return ""
    if ratio == np.inf:
        return "errors where the floor has none"
    if ratio >= 2:
        return f"{ratio:.1f} times the error"
    change = f"{abs(1 - ratio):.0%}"
    if change == "0%":
        return "the same error"
    return f"{change} {'less' if ratio < 1 else 'more'} error"


def variances(data: Fillable, gaps: Gaps, filled: Filled) -> NDArray[Any]:
    """Return the draws' mean squared difference from the best guess, in each gap."""
    total: Any = sum(data.squares(gaps, draw, filled.best) for draw in filled.draws)
    return total / len(filled.draws)


def _checked(data: Fillable, gaps: Gaps, filled: Filled) -> list[NDArray[Any]]:
    """Return the fields of a `Check` for some gaps."""
    scores = misses = data.distances(gaps, filled.best, gaps.truth)
    expected = np.empty(0)
    if len(draws := filled.draws[:MOST_PAIRED_DRAWS]):
        apart = [data.distances(gaps, *pair) for pair in itertools.combinations(draws, 2)]
        scores = data.distances(gaps, draws, gaps.truth).mean(0) - np.mean(apart, 0) / 2
        expected = variances(data, gaps, filled)
    squares = data.squares(gaps, filled.best, gaps.truth)
    return [data.columns_of(gaps), misses, scores, squares, expected]
