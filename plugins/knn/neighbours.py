"""Distances between incomplete examples, and means over the nearest ones."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

from ..shared.pixels import BLOCK

MOST_DISTANCES = 2**25  # that are held at a time


@dataclass(frozen=True)
class Points:
    """Examples as (example, value), with 0 for what is hidden."""

    values: NDArray[Any]
    observed: harness.Mask

    @cached_property
    def most(self) -> float:
        return self.values.max()

    @cached_property
    def masks(self) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """For each block: one example with each distinct mask, and which of those each one has."""
        packed = np.packbits(self.observed, 1).view(f"S{-(-self.observed.shape[1] // 8)}")[:, 0]
        blocks = np.split(packed, range(BLOCK, len(packed), BLOCK))
        return [np.unique(one, return_index=True, return_inverse=True)[1:] for one in blocks]


def filled_by_neighbours(
    points: Points, train: Points, neighbours: int, weights: NDArray[np.float64] | None = None
) -> NDArray[np.float32]:
    """Return the values, with each hidden one its mean over the nearest examples that show it.

    `weights` says how much each value counts in a distance.
    """
    filled, step = points.values.astype(np.float32), max(MOST_DISTANCES // len(train.values), 1)
    for rows in (np.s_[start : start + step] for start in range(0, len(filled), step)):
        some = Points(points.values[rows], points.observed[rows])
        found = distances(some, train, weights)
        for values, known, distance in zip(filled[rows], some.observed, found, strict=True):
            values[~known] = _average(train, np.flatnonzero(~known), distance, neighbours)
    return filled


def _average(
    train: Points, places: NDArray[np.intp], distance: NDArray[np.float32], neighbours: int
) -> NDArray[Any]:
    """Return the mean at each place over the nearest training examples that show it.

    The search widens until each place is shown often enough. A place that no comparable example
    shows gets its mean over all examples, or NaN if none shows it.
    """
    values, observed = train.values, train.observed
    totals, counts = np.zeros((2, len(places)))
    short = np.arange(len(places))
    comparable, reach = int(np.count_nonzero(distance < np.inf)), 0
    while len(short) and reach < comparable:
        reach = min(4 * max(reach, neighbours), comparable)
        near = _nearest(distance, reach)
        shown = observed[near][:, places[short]]
        donors = shown & (shown.cumsum(0, np.int32) <= neighbours)
        totals[short] = (values[near][:, places[short]] * donors).sum(0, float)
        counts[short] = donors.sum(0)
        short = short[counts[short] < neighbours]
    if (none := counts == 0).any():
        totals[none], counts[none] = (a[:, places[none]].sum(0, float) for a in (values, observed))
    return np.where(counts > 0, totals / counts.clip(1), np.nan)


def _nearest(distance: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """Return the indices of the smallest distances in order, with the earlier of equals first."""
    # A sample gives an upper bound, which spares most of the search.
    sample = distance[:: max(min(len(distance) // (4 * count), 16), 1)]
    near = np.flatnonzero(distance <= np.partition(sample, count - 1)[count - 1])
    near = near[distance[near] <= np.partition(distance[near], count - 1)[count - 1]]
    return near[distance[near].argsort(kind="stable")[:count]]


def distances(points: Points, train: Points, weights: Any = None) -> NDArray[np.float32]:
    """Return the mean squared difference over the shared values, by (example, training example).

    It is infinite where two share no value. Hidden values are 0, so products need no masking.
    """
    values, observed = (array.astype(np.float32) for array in (points.values, points.observed))
    counted = observed if weights is None else observed * weights.astype(np.float32)
    binary = weights is None and max(train.most, points.most) <= 1
    found = np.empty((len(values), len(train.values)), np.float32)
    for start, (firsts, mask_of) in zip(count(0, BLOCK), train.masks, strict=False):
        others, shown = train.values[rows := np.s_[start : start + BLOCK]], train.observed[rows]
        masks = shown[firsts].astype(np.float32).T
        shared = (counted @ masks).take(mask_of, 1)
        if binary:  # as signs, two values have the product 1 if they agree and -1 if not
            signs = (2 * others.astype(np.int8) - shown).astype(np.float32)
            squares = shared / 2 - (values - observed / 2) @ signs.T
        else:
            others = others.astype(np.float32)
            squares = observed @ (others**2).T - 2 * values @ others.T
            squares += (values**2 @ masks).take(mask_of, 1)
        found[:, rows] = np.inf
        np.divide(squares, shared, out=found[:, rows], where=shared > 0)
    return found
