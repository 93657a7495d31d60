"""From a series' cells to slots on a scale that suits a Gaussian, and back."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import boxcox1p, inv_boxcox1p

import harness

from ..fences import Fences, fences_of
from ..lines import interpolated, neighbours
from ..slots import Floats, Slots, as_prediction

POWERS, UNITS = (0.5, 0.25, 0.0), (1.0, 0.1, 0.01)  # the second in standard deviations
LEAST_GAIN = 0.1  # nats for each value, by which a bent scale must fit better than a straight one
MOST_CHANGES = 50_000  # by which a scale is chosen
STRAIGHT_SHARE, FEWEST_STRAIGHT = 0.99, 20  # of the values that lie between two known ones


@dataclass(frozen=True)
class Coding:
    """A number has one slot, and a category one for each of its values, as in `Slots`.

    Attributes:
        sizes: (column,): its categories if they have no order, or 0.
        commonest: (column,): the index of the commonest of those.
        fences: Beyond them, a lone number is wild and counts as hidden.
        bends: (6, column): the lowest value, a unit, Box and Cox's power, the highest value in
            that unit, and the mean and the standard deviation of the result.
        straight: (column,): True where values lie on straight lines within a run, as a count of
            days or a patient's sex does.
        steady: (column,): True where those lines are level.
    """

    sizes: NDArray[np.intp]
    commonest: NDArray[np.intp]
    fences: Fences
    bends: Floats
    straight: harness.Mask
    steady: harness.Mask

    @classmethod
    def of(cls, train: harness.Series) -> Self:
        fences = fences_of(train)
        train = _tamed(train, fences)
        columns = zip(train.values.T, train.observed.T, train.categorical, strict=True)
        bends = [
            _bend(values[known], train.runs[known], bool(fixed)) for values, known, fixed in columns
        ]
        sizes = np.array([len(column.categories) for column in train.columns]) * train.unordered
        commonest = np.zeros_like(sizes)
        for at in np.flatnonzero(sizes):
            commonest[at] = np.bincount(
                train.values[:, at].astype(int), train.observed[:, at]
            ).argmax()
        return cls(sizes, commonest, fences, np.stack(bends, 1), *_lines(train))

    @property
    def slots(self) -> Slots:
        """The layout of the slots."""
        return Slots(np.zeros(len(self.sizes)), np.ones(len(self.sizes)), self.sizes)

    def encode(self, series: harness.Series) -> tuple[Floats, harness.Mask]:
        """Return the values, with 0 where they are hidden, and the mask. Both are (row, slot)."""
        series, column = _tamed(series, self.fences), self.slots.columns
        values, known = self.scored(series.values)[:, column], series.observed[:, column]
        for at, span in self.slots.spans().items():
            values[:, span] = series.values[:, [at]] == np.arange(self.sizes[at])
        return values * known, known

    def scored(self, values: Floats, columns: Any = slice(None)) -> Floats:
        """Return numbers on the Gaussian's scale. `columns` gives those of the last axis."""
        *bend, mean, deviation = self.bends[:, columns]
        return (_bent(values, *bend) - mean) / deviation

    def restored(self, scores: Floats, columns: Any) -> Floats:
        """Undo `scored`. A bent scale has a floor at the lowest training value."""
        origin, unit, power, top, mean, deviation = self.bends[:, columns]
        bent = scores * deviation + mean
        if (power == 1).all():
            return origin + unit * bent
        inside = bent.clip(0, highest := boxcox1p(top, power))
        above = (bent - highest).clip(0) * (1 + top) ** (1 - power)
        return origin + unit * np.where(power == 1, bent, inv_boxcox1p(inside, power) + above)

    def finished(self, values: Floats, series: harness.Series) -> Floats:
        """Return (..., row, column) with the known cells put back, and straight lines drawn."""
        for at in np.flatnonzero(self.straight & ~series.observed.all(0)):
            own, known = series.values[:, [at]], series.observed[:, [at]]
            lines = interpolated(series, own, known, series.unordered[at])[:, 0]
            if self.steady[at]:
                values[..., at] = values[..., series.starts[series.runs], at]
            is_sure = (neighbours(series, known)[..., 0] >= 0).sum(0) >= 2 - self.steady[at]
            values[..., is_sure, at] = lines[is_sure]
        counts = np.array([len(column.categories) or np.inf for column in series.columns])
        return as_prediction(
            np.where(series.categorical, values.clip(0, counts - 1), values), series
        )


def _tamed(series: harness.Series, fences: Fences) -> harness.Series:
    """Hide far values whose known neighbours are not far. A trend may well leave the fences."""
    far = series.observed & ((series.values < fences[0]) | (series.values > fences[1]))
    if not far.any():
        return series
    sides = _others(series)
    has_company = (np.take_along_axis(far[None], sides, 1) & (sides >= 0)).any(0)
    return series.keep(~far | has_company | (sides < 0).all(0))


def _others(series: harness.Series) -> NDArray[np.intp]:
    """Return (2, row, column): the last known row of the run before each, and the next, or -1."""
    before, after = neighbours(series, series.observed)
    before, after = np.roll(before, 1, 0), np.roll(after, -1, 0)
    before[series.starts[:-1]] = after[series.starts[1:] - 1] = -1
    return np.stack([before, after])


def _lines(train: harness.Series) -> tuple[harness.Mask, harness.Mask]:
    """Return the columns whose values lie on straight lines within a run, and on level ones."""
    sides = _others(train)
    (first, last), (earlier, later) = (
        np.take_along_axis(train.values[None], sides, 1),
        train.times[sides],
    )
    follows, between = train.observed & (sides[0] >= 0), train.observed & (sides >= 0).all(0)
    shares = (train.times[:, None] - earlier) / np.where(between, later - earlier, 1)
    on_line = abs(first + shares * (last - first) - train.values) <= 1e-3 * abs(last - first)
    moving = between & (first != last)
    steady = (follows.sum(0) >= FEWEST_STRAIGHT) & ~(follows & (first != train.values)).any(0)
    fits = (on_line & moving).sum(0) >= np.maximum(STRAIGHT_SHARE * moving.sum(0), FEWEST_STRAIGHT)
    return steady | fits, steady


def _bent(values: Floats, origin: Any, unit: Any, power: Any, top: Any) -> Floats:
    """Return Box and Cox's map, which goes on straight beyond the training values."""
    plain = (values - origin) / unit
    if np.all(power == 1):
        return plain
    beyond = plain.clip(max=0) + (plain - top).clip(0) * (1 + top) ** (power - 1)
    return boxcox1p(plain.clip(0, top), power) + beyond


def _bend(known: Floats, runs: NDArray[np.intp], is_fixed: bool) -> Floats:
    """Return the scale on which the changes between known values are most nearly normal."""
    if not len(known) or not np.ptp(known):
        return np.array([known[0] if len(known) else 0, 1, 1, 0, 0, 1], float)
    origin, follows = known.min(), np.flatnonzero(np.diff(runs) == 0)
    deviation, stride = (known - origin).std(), len(follows) // MOST_CHANGES + 1
    pairs, some = known[follows[::stride, None] + np.arange(2)], known[known > origin][::stride]

    def bend(unit: float, power: float) -> tuple[float, ...]:
        return origin, unit * deviation, power, np.ptp(known) / (unit * deviation)

    def misfit(unit: float, power: float) -> float:
        changes = np.diff(_bent(pairs, *bend(unit, power)))
        slopes = (power - 1) * np.log1p((some - origin) / (unit * deviation)) - np.log(unit)
        return np.log(np.square(changes).mean()) / 2 - slopes.mean() + LEAST_GAIN * (power < 1)

    choices = [(1.0, 1.0)]
    if not is_fixed and np.diff(pairs).any() and len(np.unique(known)) > 2:
        choices += [(unit, power) for unit in UNITS for power in POWERS]
    best = bend(*(min(choices, key=lambda one: misfit(*one)) if choices[1:] else choices[0]))
    scores = _bent(known, *best)
    return np.array([*best, scores.mean(), scores.std()])
