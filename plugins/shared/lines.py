"""Straight lines between the known values of a series."""

import numpy as np
from numpy.typing import NDArray

import harness

from .slots import Floats


def neighbours(series: harness.Series, known: harness.Mask) -> NDArray[np.intp]:
    """Return (2, row, column): the last known row of the run up to each, and the next from it on.

    Where there is none, it is -1.
    """
    rows, runs = np.arange(len(known))[:, None], series.runs[:, None]
    before = np.maximum.accumulate(np.where(known, rows, -1))
    after = np.minimum.accumulate(np.where(known, rows, len(known))[::-1])[::-1]
    before[before < series.starts[runs]] = -1
    after[after >= series.starts[runs + 1]] = -1
    return np.stack([before, after])


def interpolated(
    series: harness.Series,
    values: Floats,
    known: harness.Mask,
    nearest: harness.Mask | bool = False,
) -> Floats:
    """Return (row, column) with straight lines in time over the gaps, and level ones at the ends.

    The columns that are `nearest` copy the nearer value. A run that has none of a column gets NaN.
    """
    before, after = neighbours(series, known)
    before, after = np.where(before < 0, after, before), np.where(after < 0, before, after)
    first, last = (np.take_along_axis(values, rows, 0) for rows in (before, after))
    spans = np.where(after > before, series.times[after] - series.times[before], np.inf)
    shares = (series.times[:, None] - series.times[before]) / spans
    shares = np.where(nearest, shares.round(), shares)
    return np.where(before < 0, np.nan, first + shares * (last - first))
