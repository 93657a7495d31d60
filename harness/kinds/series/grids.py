"""Finds the steps of a regular series, so that those which it skips become gaps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tables.limits import MOST_CELLS
from ..tables.scales import Floats
from .times import DAY, Times

JITTER = 0.2  # of a step, by which a clock may be off
MOST_GROWTH = 4  # steps for each row. With more, the series is irregular.


def on_a_grid(times: Times, firsts: NDArray[Any], width: int) -> tuple[NDArray[np.intp], Floats]:
    """Return each row's place among all the steps, and the times of those.

    The rows are sorted by run and time, and `firsts` is True where a run starts. An irregular
    series has no steps but its rows.
    """
    months = _months(times.values) if times.dated else None
    gaps = np.diff(times.values if months is None else months)[~firsts[1:]]
    unchanged = np.arange(len(firsts)), times.values
    if not len(gaps):
        return unchanged
    usual = np.quantile(gaps, 0.25, method="nearest")
    steps = gaps / np.median(gaps[abs(gaps / usual - 1) <= JITTER])
    counts = np.ones(len(firsts))
    counts[~firsts] = steps.round()
    is_regular = (abs(steps - steps.round()) <= JITTER).all() and counts.min() >= 1
    if not is_regular or counts.sum() > min(MOST_GROWTH * len(firsts), MOST_CELLS / width):
        return unchanged
    places = counts.cumsum().astype(np.intp) - 1
    return places, np.interp(np.arange(places[-1] + 1), places, times.values)


def _months(seconds: Floats) -> Floats | None:
    """Return a count of months, if all the dates have one day of the month, or all its last."""
    if np.ptp(seconds % DAY):
        return None
    days = (seconds // DAY).astype(np.int64).astype("datetime64[D]")
    for shifted in days, days + np.timedelta64(1, "D"):
        months = shifted.astype("datetime64[M]")
        if not np.ptp((shifted - months).astype(int)):
            return months.astype(np.int64).astype(float)
    return None
