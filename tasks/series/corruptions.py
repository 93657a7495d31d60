"""Corruptions of series. Rates are whole percentages of all the cells."""

from dataclasses import dataclass

import numpy as np

import harness

USUAL_LENGTH = 24  # steps in a stretch, on average
FEWEST_STRETCHES = 3  # in a run, on average, so that those of a short run are shorter


def outages(series: harness.Table, rng: np.random.Generator, rate: int) -> harness.Mask:
    """Each column is cut into stretches of its own, and each stretch vanishes at the rate."""
    return _stretches(series, len(series.columns), rng, rate)


def blackouts(series: harness.Table, rng: np.random.Generator, rate: int) -> harness.Mask:
    """All the columns vanish together."""
    return _stretches(series, 1, rng, rate).repeat(len(series.columns), 1)


@dataclass(frozen=True)
class OwnHoles:
    """Hides what a series lacks at another time. It keeps the holes, and none of the values."""

    holes: harness.Series

    @classmethod
    def of(cls, series: harness.Series) -> "OwnHoles":
        return cls(series.holding(np.zeros(series.values.shape), series.observed))

    def __call__(self, series: harness.Table, rng: np.random.Generator) -> harness.Mask:
        return self.holes.holes_for(series, rng)


def _stretches(
    series: harness.Table, columns: int, rng: np.random.Generator, rate: int
) -> harness.Mask:
    """A model of tables may hand in a plain table, each of whose rows is then a stretch."""
    rows = len(series.values)
    chances = np.ones(rows)
    if isinstance(series, harness.Series):
        by_run = np.maximum(1 / USUAL_LENGTH, FEWEST_STRETCHES / series.lengths)
        chances = np.where(series.steps > 0, by_run[series.runs], 1)
    begins = rng.random((rows, columns)) < chances[:, None]
    stays = rng.random((rows, columns)) >= rate / 100
    return np.take_along_axis(stays, begins.cumsum(0) - 1, 0)
