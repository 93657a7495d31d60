"""The bins into which `masked-diffusion` cuts a table's columns, and the scale that they lie on."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

import harness

from ..shared.fences import Fences, fences_of, no_fences, tamed

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

MOST_BINS = 40
DONORS = 32  # training values that stand for a bin
BENDS = np.geomspace(0.003, 30, 17)  # standard deviations from the last value to a logarithm's pole
SAMPLED = 5000


@dataclass(frozen=True)
class Bins:
    """All that is kept of the known training values. A category is a bin of its own.

    An ordered category counts as a number, and a wild number as hidden.
    """

    counts: NDArray[np.intp]  # (column,): its bins. The arrays below are padded beyond them.
    categorical: harness.Mask  # (column,): of categories that have no order
    scales: Floats  # (column,): standard deviations
    bends: Floats  # (column, 4): the terms of `straightened`
    edges: Floats  # (column, bin + 1), from -inf to inf
    means: Floats  # (column, bin)
    shares: Floats  # (column, bin)
    donors: Floats  # (column, bin, donor)
    fences: Fences = field(default_factory=no_fences)

    @classmethod
    def of(cls, train: harness.Table) -> Self:
        train = tamed(train, fences := fences_of(train))
        sizes = np.array([len(column.categories) for column in train.columns]) * train.unordered
        columns = zip(train.values.T, train.observed.T, sizes.tolist(), strict=True)
        parts = [_column(values[known], size) for values, known, size in columns]
        counts = np.array([len(part["means"]) for part in parts])

        def stacked(name: str, **padding: Any) -> Floats:
            rests = ([(0, counts.max() - n)] + [(0, 0)] * (name == "donors") for n in counts)
            pairs = zip(parts, rests, strict=True)
            return np.stack([np.pad(part[name], rest, **padding) for part, rest in pairs])

        return cls(
            counts,
            train.unordered,
            train.moments()[1],
            np.stack([part["bend"] for part in parts]),
            stacked("edges", constant_values=np.inf),
            stacked("means", mode="edge"),
            stacked("shares"),
            stacked("donors"),
            fences,
        )

    def straightened(self, values: Floats) -> Floats:
        """Return (..., column) on a standard scale, after a logarithm where that removes skew."""
        origin, unit, centre, spread = self.bends.T
        return (np.arcsinh((values - origin) / unit) * np.sign(unit) - centre) / spread

    def places(self, values: Floats) -> NDArray[np.float32]:
        """Return where each of (row, column) lies among the means of its column's bins."""
        columns = zip(values.T, self.means, self.counts, strict=True)
        found = [np.interp(one, means[:count], np.arange(count)) for one, means, count in columns]
        return np.stack(found, 1, dtype=np.float32)

    def commonest(self, columns: harness.Mask, most: int) -> NDArray[np.intp]:
        """Return (2, bin): the column and the number of the commonest bins of these columns."""
        real = np.arange(self.shares.shape[1]) < self.counts[:, None]
        found = np.array((real & columns[:, None]).nonzero())
        return found[:, np.argsort(-self.shares[*found], kind="stable")[:most]]

    def indices(self, values: Floats) -> NDArray[np.intp]:
        """Return the bin of each of (row, column)."""
        return np.stack(list(map(np.searchsorted, self.edges[:, 1:], values.T)), 1)


def _column(known: Floats, categories: int) -> dict[str, Floats]:
    known = np.sort(known if len(known) else np.zeros(1))
    if categories:
        means = np.arange(categories, dtype=float)
        cuts, sizes = means[1:] - 0.5, np.bincount(known.astype(int), minlength=categories) + 0.5
        donors = means[:, None].repeat(DONORS, 1)
    else:
        starts = _starts(known)
        cuts, sizes = (
            (known[starts[1:] - 1] + known[starts[1:]]) / 2,
            np.diff([*starts, len(known)]),
        )
        means = np.add.reduceat(known, starts) / sizes
        within = sizes[:, None] * (np.arange(DONORS) + 0.5) / DONORS
        donors = known[starts[:, None] + within.astype(int)]
    return {
        "edges": np.array([-np.inf, *cuts, np.inf]),
        "means": means,
        "shares": sizes / sizes.sum(),
        "donors": donors,
        "bend": _bend(known[:: len(known) // SAMPLED + 1]),
    }


def _starts(known: Floats) -> NDArray[np.intp]:
    """Return where each bin starts among the sorted values. Bins are finer in the tails."""
    _, starts, counts = np.unique(known, return_index=True, return_counts=True)
    if len(starts) <= MOST_BINS:
        return starts
    ranks = (starts + counts / 2) / len(known)
    normal = 0.5 + ndtri(ranks) / (2 * ndtri(1 - 0.4 / len(known)))
    bins = (MOST_BINS * (0.6 * ranks + 0.4 * normal)).astype(int)
    return starts[np.unique(bins, return_index=True)[1]]


def _bend(known: Floats) -> Floats:
    """Return the terms of the logarithm, from either end of the values, that leaves least skew.

    Of equals it takes the straightest, as it does where the values are no more skewed than chance.
    """
    scale = known.std() if known[0] < known[-1] else 1.0
    ends = (known[0], scale), (known[-1], -scale)
    options = [(end - bend * way, bend * way / 2) for bend in BENDS[::-1] for end, way in ends]
    found = np.array([np.arcsinh((known - at) / unit) * np.sign(unit) for at, unit in options])
    centres, spreads = found.mean(1), np.where(np.ptp(found, 1) > 0, found.std(1), 1)
    skews = abs((((found - centres[:, None]) / spreads[:, None]) ** 3).mean(1))
    by_chance = 2 * np.sqrt(6 / len(known))  # two standard errors of a normal sample's skew
    best = 0 if skews[0] < by_chance else (skews + 0.002 * np.arange(len(skews))).argmin()
    return np.array([*options[best], centres[best], spreads[best]])
