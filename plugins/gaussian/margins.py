"""The margins of a Gaussian copula: each maps a column's values to normal scores, and back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from ..shared.slots import Floats

FEW_VALUES = 10, 40  # a column has few if they repeat and are at most 40, or are at most 10 anyway
KNOTS = 256
MOST_MISFIT = 4  # of Shapiro and Francia's n (1 - r^2), which is about 1.5 for normal values
NODES = np.linspace(-4.5, 4.5, 128)  # standard deviations, at which a mean is integrated


@dataclass(frozen=True)
class Margin:
    """An increasing map from a column's values to scores, and one back into the known values."""

    forward: Floats  # (2, knot): values, and their scores
    backward: Floats  # (2, knot): scores, and their values

    @classmethod
    def ranked(cls, known: Floats) -> Self:
        """Score each value by its rank. A normal score then gives each as often as it was seen."""
        values, counts = np.unique(known, return_counts=True)
        shares = counts.cumsum() / len(known)
        forward = np.stack([values, _normal_scores(counts)])
        if _has_few(values, known):
            return cls(forward, _steps(ndtri(shares[:-1]), values))
        scores = np.linspace(-1, 1, KNOTS) * ndtri(1 - 0.5 / len(known))
        places = np.searchsorted(shares, ndtr(scores)).clip(max=len(values) - 1)
        quantiles = np.quantile(known, ndtr(scores), method="hazen")
        return cls(forward[:, np.unique(places)], np.stack([scores, quantiles]))

    @classmethod
    def straight(cls, known: Floats, fences: Floats) -> Self:
        """Only standardise the values, which keeps sums and other linear relations exact."""
        values, centre = np.unique(known), known.mean()
        scale = known.std() if len(values) > 1 else 1.0
        forward, scores = np.stack([fences, (fences - centre) / scale]), (values - centre) / scale
        if _has_few(values, known):
            return cls(forward, _steps((scores[:-1] + scores[1:]) / 2, values))
        return cls(forward, np.stack([scores, values])[:, [0, -1]].copy())

    def scored(self, values: Floats) -> Floats:
        return np.interp(values, *self.forward)

    def restored(self, scores: Floats) -> Floats:
        return np.interp(scores, *self.backward)

    def mean(self, centres: Floats, deviations: Floats) -> Floats:
        """Return the mean value, in the data's units, of each normally distributed score."""
        low, high = self.backward[1, [0, -1]]
        above = self.restored(centres[:, None] + deviations[:, None] * NODES) - low
        return (low + np.average(above, 1, _density(NODES))).clip(low, high)


def looks_normal(known: Floats) -> bool:
    """Return whether the values are as close to their normal scores as chance leaves them."""
    values, counts = np.unique(known, return_counts=True)
    if len(values) == 1:
        return True
    correlation = np.average((values - known.mean()) * _normal_scores(counts), weights=counts)
    return bool(len(known) * (1 - correlation**2 / known.var()) < MOST_MISFIT)


def _normal_scores(counts: NDArray[np.intp]) -> Floats:
    """Return the standardised mean of a normal variable over each distinct value's ranks."""
    shares = counts / counts.sum()
    heights = np.pad(_density(ndtri(shares.cumsum()[:-1])), 1)
    scores = -np.diff(heights) / shares
    return scores / (np.sqrt(shares @ scores**2) or 1)


def _density(scores: Floats) -> Floats:
    return np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)


def _has_few(values: Floats, known: Floats) -> bool:
    return bool(len(values) <= np.clip(len(known) // 2, *FEW_VALUES))


def _steps(cuts: Floats, values: Floats) -> Floats:
    """Return the knots of a staircase that rises from one value to the next at each cut."""
    if not len(cuts):
        return np.stack([np.zeros(1), values])
    return np.stack([cuts.repeat(2), values.repeat(2)[1:-1]])
