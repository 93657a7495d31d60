"""Makes the fold on which `fill` checks a model of a series.

A long outage is harder than a lone gap. So the check copies whole stretches of the real gaps to
other times, with whatever else is missing during them.
"""

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...contract.fillable import Fold
from ...contract.filler import Gaps
from ..tables.folds import ENOUGH, SPARED, WILD
from .series import Series

MOST_STEPS = 20_000  # that a fold learns from
WANTED = 300  # stretches of a column, unless it cannot spare so many
MOST_COPIES = 5000


def own_folds(series: Series, gaps: Mask) -> list[Fold]:
    """Return a fold that learns from the series itself, less the cells that it checks."""
    checks = _checks(series, gaps, _sample_of(series))
    return [Fold(one.shown, [one]) for one in checks]


def taught_folds(series: Series, gaps: Mask, taught: Series) -> list[Fold]:
    """Return a fold that learns from another series. It checks that too if this has too little."""
    checks = _checks(series, gaps, _sample_of(series))
    if sum(one.count for one in checks) >= ENOUGH:
        return [Fold(taught, checks)]
    return [Fold(one.shown, [one, *checks]) for one in _checks(series, gaps, _sample_of(taught))]


def _sample_of(series: Series) -> Series:
    """Return the series, or some random runs and pieces of runs if it is long."""
    if len(series.values) <= MOST_STEPS:
        return series
    if len(series) == 1:  # Its pieces would be taken for runs with levels of their own.
        known = np.append(0, series.observed.sum(1).cumsum())
        first = (known[MOST_STEPS:] - known[:-MOST_STEPS]).argmax(keepdims=True)
        return series.between(first, first + MOST_STEPS)
    pieces = series.in_runs_of(MOST_STEPS // 10)
    order = np.random.default_rng(0).permutation(len(pieces))
    return pieces[order[pieces.lengths[order].cumsum() <= MOST_STEPS]]


def _checks(series: Series, gaps: Mask, partner: Series) -> list[Gaps]:
    """Return the partner with copies of the series' gaps, unless no known cell can be hidden."""
    rng, hidden = np.random.default_rng(0), np.zeros(partner.values.shape, bool)
    stretches = [_stretches(series, column) for column in (~series.observed).T]
    stretches = [
        own[np.logical_or.reduceat(real, own[:, 0])] if len(own) else own
        for own, real in zip(stretches, gaps.T, strict=True)
    ]
    lacking = np.array([WANTED if len(own) else 0 for own in stretches])
    spare = (SPARED * partner.observed.sum(0)).astype(int)
    for _ in range(MOST_COPIES):
        if not (wanting := np.flatnonzero((lacking > 0) & (spare > 0))).size:
            break
        column = wanting[lacking[wanting].argmax()]
        first, end = stretches[column][rng.integers(len(stretches[column]))]
        rows = _place(series, first, end, partner, spare[column], rng)
        holes = ~series.observed[first + np.arange(rows.stop - rows.start) % (end - first)]
        new = holes & partner.observed[rows] & ~hidden[rows] & (spare > 0)
        hidden[rows] |= new
        spare -= new.sum(0)
        lacking[column] -= 1
    tame = partner.categorical | (abs(partner.scales.measured(partner.values)) < WILD)
    checked = hidden & tame
    return [Gaps(partner.keep(~hidden), checked, partner.values[checked])] if checked.any() else []


def _stretches(series: Series, gaps: Mask) -> NDArray[np.intp]:
    """Return (stretch, 2): the first row of each stretch of gaps in a column, and its end."""
    goes_on = gaps[1:] & gaps[:-1] & (series.steps[1:] > 0)
    firsts = np.flatnonzero(gaps & ~np.append(False, goes_on))
    return np.stack([firsts, np.flatnonzero(gaps & ~np.append(goes_on, False)) + 1], 1)


def _place(
    series: Series, first: int, end: int, partner: Series, most: int, rng: np.random.Generator
) -> slice:
    """Choose rows for a copy of a stretch. Among many runs, one at an end stays at an end."""
    row, own = rng.integers(len(partner.values)), np.searchsorted(series.starts, first, "right")
    run = np.searchsorted(partner.starts, row, "right")
    (low, high), has_many = partner.starts[run - 1 : run + 1], len(partner) >= 1 / SPARED
    opens, closes = has_many & (series.starts[own - 1 : own + 1] == [first, end])
    length = min(high - low, most, high - low if opens and closes else end - first)
    start = low if opens else high - length if closes else rng.integers(low, high - length + 1)
    return slice(start, start + length)
