"""What a step's time says about it: its lags, its place in the cycles, and its regime."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import harness

from ..slots import Floats

DAY = 86_400
CYCLES = {DAY: 6, 7 * DAY: 3, 365.2425 * DAY: 3}  # the most harmonics of each
REGULAR = 0.25  # of a step, by which nine in ten of them differ at most
LONGEST_LAG = 48
MOST_REGRESSORS = 160  # lagged slots, beyond those of the first two lags
ROWS_PER_REGRESSOR = 5
MOST_ENTRIES, MOST_GRAM_ENTRIES = 2**26, 2**23  # of a factor, and of all regimes' forms
MOST_PHASES, ROWS_PER_PHASE, SPACINGS = 24, 100, 4
MOST_WORK = 200_000  # products for each step of a factorisation. Lags beyond a cycle get a tenth.
AGES = 0, 0.2, 0.5, 0.9  # quantiles
MANY_RUNS = 20  # from which the time since the start of a run is a feature


@dataclass(frozen=True)
class Calendar:
    """The steps of a *group* share a regression: those at one phase of the shortest cycle, or in
    an irregular series those that come about equally long after the step before.

    A step's *depth* is the number of lags that lie within its run. Each pair of a depth and a group
    is a *regime*.

    Attributes:
        lags: In steps, rising from 0.
        frequencies: Of the harmonics that are features.
        phases: The length of the shortest cycle, its number of groups, and the time of a first.
        spacings: The times between steps that part the groups of an irregular series.
        ages: The times since the start of a run, between which its features are linear.
    """

    lags: NDArray[np.intp]
    frequencies: Floats
    phases: Floats
    spacings: Floats
    ages: Floats

    @classmethod
    def of(cls, train: harness.Series, known: harness.Mask) -> Self:
        """Choose what a series has enough steps for. `known` is by (row, slot)."""
        spacings = np.diff(train.times)[train.steps[1:] > 0]
        step = np.median(spacings) if len(spacings) else 1.0
        is_regular = not len(spacings) or np.quantile(abs(spacings / step - 1), 0.9) <= REGULAR
        span, rows = np.ptp(train.times) if train.dated else 0, known.mean(1).sum()
        cycles = [one for one in CYCLES if 1.9 * step <= one <= span / 1.9]
        frequencies = [
            harmonic / cycle
            for cycle in cycles
            for harmonic in range(1, CYCLES[cycle] + 1)
            if 1.9 * step * harmonic <= cycle
        ][: int(rows / ROWS_PER_REGRESSOR / 4)]
        period = round(cycles[0] / step) if cycles and is_regular else 0
        lags = _lags(train, known, period, bool(is_regular))
        room = MOST_GRAM_ENTRIES / (len(lags) * ((len(lags) + 1) * known.shape[1] + 20) ** 2)
        most = int(min(rows / ROWS_PER_PHASE, room, MOST_PHASES))
        count = max((n for n in range(1, min(most, period) + 1) if period % n == 0), default=1)
        phases = [cycles[0] if period else 1, count, train.times[0] - step / 2]
        shares = np.linspace(0, 1, min(SPACINGS, max(most, 2)) + 1)[1:-1]
        cuts: Any = [] if is_regular else np.unique(np.quantile(spacings, shares))
        ages: Any = np.unique(np.quantile(_ages(train), AGES)) if len(train) >= MANY_RUNS else []
        parts = frequencies, phases, cuts, ages
        return cls(lags, *(np.array(one, float) for one in parts))

    @property
    def groups(self) -> int:
        """How many there are."""
        return int(self.phases[1]) + len(self.spacings)

    def depths(self, series: harness.Series) -> NDArray[np.intp]:
        return np.searchsorted(self.lags, series.steps, "right") - 1

    def regimes(self, series: harness.Series) -> NDArray[np.intp]:
        cycle, count, origin = self.phases
        groups = ((series.times - origin) / cycle * count // 1 % count).astype(np.intp)
        spacings = np.diff(series.times, prepend=0) * (series.steps > 0)
        groups += np.searchsorted(self.spacings, spacings)
        return self.depths(series) * self.groups + groups

    def features(self, series: harness.Series) -> NDArray[Any]:
        """Return (row, feature): 1, the harmonics, and ramps over the age of the run."""
        turns = series.times[:, None] * self.frequencies
        angles = (turns - np.floor(turns)).astype(np.float32) * np.float32(2 * np.pi)
        ramps = ((_ages(series)[:, None] - self.ages[:-1]) / np.diff(self.ages)).clip(0, 1)
        parts = [np.ones((len(angles), 1)), np.cos(angles), np.sin(angles), ramps]
        return np.concatenate(parts, 1, dtype=np.float32)


def _ages(series: harness.Series) -> Floats:
    return series.times - series.times[series.starts[series.runs]]


def _lags(
    train: harness.Series, known: harness.Mask, period: int, is_regular: bool
) -> NDArray[np.intp]:
    """Return the most useful lags that the data can estimate, and that memory allows."""
    seasonal = [period, 3, period + 1, period - 1] if 2 < period <= LONGEST_LAG else []
    wishes = [1, 2, *seasonal, 3, 4, 2 * period, 6, 12, 3 * period, 24] if is_regular else [1, 2, 3]
    hidden, lags, width = (~known).sum(1).astype(float), [0], known.shape[1]
    for lag in dict.fromkeys(one for one in wishes if 0 < one <= LONGEST_LAG):
        rows, regressors = known[train.steps >= lag].sum() / width, len(lags) * width
        if lag <= 2:
            is_possible = rows >= ROWS_PER_REGRESSOR * lag
        else:
            bands = np.convolve(hidden, np.ones(lag))[: len(hidden)]
            is_possible = (
                regressors <= min(MOST_REGRESSORS, rows / ROWS_PER_REGRESSOR)
                and hidden @ bands <= MOST_ENTRIES
                and (hidden * bands**2).mean() <= MOST_WORK * (1 if lag <= period + 1 else 0.1)
            )
        lags += [lag] if is_possible else []
    return np.sort(lags)
