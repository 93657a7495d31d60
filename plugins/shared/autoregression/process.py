"""The Gaussian of a series' slots, and its exact conditional given the known ones."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import harness

from ..slots import Floats
from . import banded, steps
from .calendar import Calendar

PINNED = 1e12  # times the usual precision, for a level that is known


@dataclass(frozen=True)
class Process:
    """Each run has a normal level. Its steps, less that level, follow an autoregression.

    Attributes:
        weights: (regime, slot, term). They turn a step's terms into independent standard normal
            innovations. The terms are its own slots, those of each lag, and its features.
        level_precision: (slot, slot), or (0, 0) if the runs have no levels.
        settled: A first and a last time. A run that lies between them has the level 0.
    """

    calendar: Calendar
    weights: Floats
    level_precision: Floats
    settled: Floats = field(default_factory=lambda: np.array([np.inf, -np.inf]))

    @cached_property
    def grams(self) -> Floats:
        """(regime, term, term): each step's quadratic form, with the level after the lags."""
        regimes, width, _ = self.weights.shape
        lagged, features = np.split(self.weights, [len(self.calendar.lags) * width], 2)
        levels = -lagged.reshape(regimes, width, -1, width).sum(2)[..., : len(self.level_precision)]
        weights = np.concatenate([lagged, levels, features], 2)
        return weights.mT @ weights


class Conditional:
    """The normal distribution of the hidden slots and of the runs' levels.

    Their precision is a band, since a step reaches back no further than the longest lag. Each run's
    level borders it.

    Args:
        process: The Gaussian.
        series: Gives the runs and the times.
        values: (row, slot)
        known: (row, slot)

    Attributes:
        features: (row, feature): the calendar's.
    """

    def __init__(
        self, process: Process, series: harness.Series, values: Floats, known: harness.Mask
    ) -> None:
        calendar, (first, last) = process.calendar, process.settled
        inside = (first <= series.times) & (series.times <= last)
        settled = np.logical_and.reduceat(inside, series.starts[:-1])
        width = 0 if settled.all() else len(process.level_precision)
        self._values, self._hidden, self._series = values * known, ~known, series
        self._steps = np.array(calendar.lags), calendar.depths(series), calendar.regimes(series)
        self._weights, self.features = np.array(process.weights), calendar.features(series)
        self._count = count = int(self._hidden.sum())
        levels = count + series.runs * width
        self._shape = _shape(series, self._hidden, calendar.lags[-1], levels, width)
        offsets, _, borders = self._shape
        self._factor, self._pull = np.zeros(offsets[-1]), np.zeros(len(borders))
        self._factor[offsets[count] :] = np.outer(
            np.where(settled, PINNED, 1), process.level_precision[np.triu_indices(width)]
        ).ravel()
        unknowns = np.where(known, -1, self._hidden.cumsum().reshape(known.shape) - 1)
        steps.add_steps(
            *(self._factor, offsets, borders, self._pull),
            *map(np.ascontiguousarray, (self._values, unknowns)),
            levels if width else np.full(len(levels), -1),
            *(*self._steps, process.grams, self.features),
        )
        banded.factorise(self._factor, *self._shape)
        banded.solve_forward(self._factor, *self._shape, self._pull)

    def mean(self) -> Floats:
        """Return (row, slot), with the known values as they are."""
        return self._solved(self._pull.copy())[0]

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return a joint draw of (row, slot), and of the levels by (run, slot)."""
        return self._solved(self._pull + rng.standard_normal(len(self._pull)))

    def deviations(self) -> Floats:
        """Return the standard deviations by (row, slot), with 0 where a value is known."""
        inverse, found = np.zeros_like(self._factor), np.zeros_like(self._values)
        banded.invert(self._factor, *self._shape, inverse)
        found[self._hidden] = np.sqrt(inverse[self._shape[0][: self._count]])
        return found

    def surprises(self) -> Floats:
        """Return how far each of (row, slot) is from what all the others expect, in deviations.

        The hidden ones count as known, at their means.
        """
        values, levels = self._solved(self._pull.copy())
        values -= levels[self._series.runs] if levels.size else 0
        slopes, curvatures = np.zeros((2, *values.shape))
        steps.add_slopes(slopes, curvatures, values, *self._steps, self._weights, self.features)
        return -slopes / np.sqrt(curvatures)

    def _solved(self, vector: Floats) -> tuple[Floats, Floats]:
        banded.solve_backward(self._factor, *self._shape, vector)
        values = self._values.copy()
        values[self._hidden] = vector[: self._count]
        return values, vector[self._count :].reshape(len(self._series), -1)


def _shape(
    series: harness.Series, hidden: harness.Mask, reach: int, levels: NDArray[np.intp], width: int
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Return the `offsets`, `ends` and `borders` of the precision. The levels are numbered last."""
    counts = hidden.sum(1)
    last_rows = np.minimum(np.arange(len(counts)) + reach, series.starts[series.runs + 1] - 1)
    of_levels = (counts.sum() + width * np.arange(1, len(series) + 1)).repeat(width)
    ends = np.concatenate([counts.cumsum()[last_rows].repeat(counts), of_levels])
    sizes = ends - np.arange(len(ends))
    sizes[: counts.sum()] += width
    return np.append(0, sizes.cumsum()), ends, np.concatenate([levels.repeat(counts), of_levels])
