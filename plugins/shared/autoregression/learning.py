"""Fits the Gaussian of a series by stochastic EM: draw the gaps, regress, and repeat."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import harness

from ..lines import interpolated
from ..slots import Floats
from .calendar import Calendar
from .process import Conditional, Process
from .regression import loosened, whitening

FEWEST_ROUNDS, MOST_ROUNDS, ROUNDS_WITH_LEVELS = 4, 80, 12
FEWEST_MISSES = 5  # from which the noise of a first guess is estimated
DRIFT = 0.5  # of the covariance of a lone run's values
FIRST_ROWS = 10  # runs for each slot, from which their first steps are learned on their own


@dataclass(frozen=True)
class Sums:
    """All that a fit needs of a completed series.

    Attributes:
        steps: (depth, group, term, term): the sums of the products of the steps' terms.
        levels: (slot + 1, slot + 1): the same for the runs' levels and a 1.
    """

    steps: Floats
    levels: Floats

    def towards(self, other: "Sums", share: float) -> "Sums":
        pairs = (self.steps, other.steps), (self.levels, other.levels)
        return Sums(*(old + share * (new - old) for old, new in pairs))


@dataclass(frozen=True)
class Learner:
    """A series to learn from, with its slots' values and mask by (row, slot)."""

    calendar: Calendar
    series: harness.Series
    values: Floats
    known: harness.Mask
    has_levels: bool

    @property
    def rounds(self) -> int:
        """EM is slower the more is hidden."""
        hidden = np.sqrt(np.square(1 - self.known.mean(0)).mean())
        rounds = FEWEST_ROUNDS / max(1 - hidden, 0.01) ** 1.3
        return int(np.clip(rounds, ROUNDS_WITH_LEVELS * self.has_levels, MOST_ROUNDS))

    def fitted(self, ctx: harness.Context) -> Process:
        weights = np.ones(len(self.values))
        sums = self._sums(*self._first_guess(ctx.rng), weights)
        first = self._process(sums)
        return self._improved(first, ctx.progress(range(self.rounds), "fitting"), weights, ctx.rng)

    def drift_precision(self, process: Process, rng: np.random.Generator) -> Floats:
        """Return the precision of a lone run's level at other times.

        The run cannot show it, so the level is taken to vary as the values do. With no level, a
        long gap at a later time would sink back to the mean of the training data.
        """
        values = Conditional(process, self.series, self.values, self.known).draw(rng)[0]
        values -= values.mean(0)
        return np.linalg.inv(DRIFT * loosened(values.T @ values, len(values))).astype(float)

    def resampled(self, process: Process, rng: np.random.Generator) -> Process:
        """Return a fit to the series with a random weight on each stretch: a Bayesian bootstrap."""
        lengths = np.diff(self.series.stretches(), append=len(self.values))
        weights = rng.exponential(size=len(lengths)).repeat(lengths)
        return self._improved(process, range(self.rounds // 4), weights / weights.mean(), rng)

    def _improved(
        self, process: Process, rounds: Any, weights: Floats, rng: np.random.Generator
    ) -> Process:
        """Later rounds average their sums, which removes the noise of the draws."""
        sums = None
        for number in rounds:
            drawn = Conditional(process, self.series, self.values, self.known).draw(rng)
            new = self._sums(*drawn, weights)
            share = 1 / max(number + 1 - 0.7 * self.rounds, 1)
            process = self._process(sums := new if sums is None else sums.towards(new, share))
        return process

    def _first_guess(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return straight lines with as much noise as they miss known values by, and the levels."""
        series, values, known = self.series, self.values, self.known
        asked = known & (rng.random(known.shape) < 0.2)
        misses = interpolated(series, values, known & ~asked) - values
        asked &= ~np.isnan(misses)
        squares = np.square(np.where(asked, misses, 0)).sum(0)
        noise = np.sqrt(np.where(asked.sum(0) >= FEWEST_MISSES, squares / asked.sum(0).clip(1), 1))
        lines = np.nan_to_num(interpolated(series, values, known))
        means = np.add.reduceat(lines, series.starts[:-1]) / series.lengths[:, None]
        guess = lines + ~known * noise * rng.standard_normal(known.shape)
        return guess, means if self.has_levels else means[:, :0]

    def _sums(self, values: Floats, levels: Floats, weights: Floats) -> Sums:
        series, calendar, lags = self.series, self.calendar, self.calendar.lags
        # The levels' mean goes to the regression's constant, which EM alone would never move.
        levels = (
            levels - np.average(levels, 0, weights[series.starts[:-1]]) if levels.size else levels
        )
        centred = values - levels[series.runs] if self.has_levels else values
        features, regimes = calendar.features(series), calendar.regimes(series)
        size = len(lags) * values.shape[1] + features.shape[1]
        steps = np.zeros((len(lags) * calendar.groups, size, size))
        for regime in np.unique(regimes):
            rows, depth = np.flatnonzero(regimes == regime), regime // calendar.groups
            lagged = [centred[rows - lag * (lag <= lags[depth])] for lag in lags]
            terms = np.hstack([*lagged, features[rows]]) * np.sqrt(weights[rows, None])
            steps[regime] = terms.T @ terms
        levels = np.column_stack([levels, np.ones(len(levels))])
        of_levels = levels.T * weights[series.starts[:-1]] @ levels
        return Sums(steps.reshape(len(lags), -1, size, size), of_levels)

    def _process(self, sums: Sums) -> Process:
        """A regression also learns from the steps that have more lags.

        Only where there are many runs do their first steps have a law of their own.
        """
        width, (depths, groups, size, _) = self.values.shape[1], sums.steps.shape
        weights, deeper = np.zeros((depths, groups, width, size)), 0
        has_starts = self.has_levels and len(self.series) > FIRST_ROWS * width
        for depth in reversed(range(depths)):
            deeper = sums.steps[depth] + (0 if has_starts and not depth else deeper)
            terms = np.r_[: (depth + 1) * width, depths * width : size]
            weights[depth][..., terms] = whitening(deeper[:, terms[:, None], terms], width, depth)
        # Few runs say little of how their levels go together, so the steps' own relations count.
        levelled = slice(len(sums.levels) - 1)
        of_steps = loosened(sums.steps[..., levelled, levelled].sum((0, 1)), len(self.values))
        covariance = loosened(sums.levels[:-1, :-1], sums.levels[-1, -1], of_steps)
        return Process(
            self.calendar, weights.reshape(-1, width, size), np.linalg.inv(covariance).astype(float)
        )
