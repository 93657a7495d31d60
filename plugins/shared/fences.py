"""The fences beyond which a table's number is wild, such as a 99999 among ages.

The models of tables take a wild cell as unknown, in training and in a queried row alike.
"""

import numpy as np
from numpy.typing import NDArray

import harness

Fences = NDArray[np.float64]  # (2, column): the lowest and the highest value that is not wild

NEAREST = 6  # deviations from the centre, within which no value is wild
MOST_WILD = 2  # cells of a column. More far values than these are its tail.
LEAP = 2  # a wild value is at least so many times as far out as the rest of the tail


def fences_of(train: harness.Table) -> Fences:
    """Return each column's fences, which leave out only far values that stand alone."""
    fences = np.zeros((2, len(train.columns)))
    for at, column in enumerate(train.columns):
        known = train.values[train.observed[:, at], at]
        if column.categories:
            fences[1, at] = len(column.categories) - 1
        elif len(known):
            fences[:, at] = _fences(known, train.scales.centres[at], train.scales.deviations[at])
    return fences


def no_fences() -> Fences:
    """Return fences that let every value of any table through."""
    return np.array([[-np.inf], [np.inf]])


def tamed(table: harness.Table, fences: Fences) -> harness.Table:
    """Return the table with its wild cells hidden."""
    inside = (fences[0] <= table.values) & (table.values <= fences[1])
    return table if inside[table.observed].all() else table.keep(inside)


def _fences(known: NDArray[np.float64], centre: float, deviation: float) -> tuple[float, float]:
    low, high = known.min(), known.max()
    if low == high:
        return low, high
    distances = np.sort(abs(known - centre))
    two_valued = ((known == low) | (known == high)).all()  # a rare 1 among 0s is not wild
    tail = distances[-1] if two_valued else distances[-1 - MOST_WILD]
    reach = max(NEAREST * deviation, LEAP * tail)
    return centre - reach, centre + reach
