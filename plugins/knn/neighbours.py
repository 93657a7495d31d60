"""Nearest neighbours among incomplete examples."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

import harness

from ..shared.pixels import BLOCK, flat
from ..shared.slots import Slots, as_prediction

Data = harness.Images | harness.Table

MOST_DISTANCES = 2**25  # that are held at a time


@dataclass(frozen=True)
class Points:
    """Examples as (example, value), with 0 for what is hidden."""

    values: NDArray[Any]
    observed: harness.Mask

    @classmethod
    def of(cls, data: Data, slots: Slots | None) -> Self:
        if isinstance(data, harness.Table):
            assert slots
            values, observed = slots.encode(data)
            return cls(values.astype(np.float32), np.ascontiguousarray(observed))
        return cls(flat(data.values), flat(data.observed))

    @cached_property
    def most(self) -> float:
        return self.values.max()

    @cached_property
    def masks(self) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """For each block, an example of each distinct mask, and each example's among those."""
        packed = np.packbits(self.observed, 1).view(f"S{-(-self.observed.shape[1] // 8)}")[:, 0]
        blocks = np.split(packed, range(BLOCK, len(packed), BLOCK))
        return [np.unique(one, return_index=True, return_inverse=True)[1:] for one in blocks]


class NearestNeighbours(harness.Model):
    """Each hidden value is its mean over the nearest training examples that show it."""

    neighbours: Annotated[
        int, Meta(ge=1, description="Training examples that are averaged for a value.")
    ] = 20

    handles = (harness.Images, harness.Table)
    query_options = ("neighbours",)
    train: Points
    slots: Slots | None  # of a table

    def fit(self, train: Data, ctx: harness.Context) -> None:
        self.slots = Slots.of(train) if isinstance(train, harness.Table) else None
        self.train = Points.of(train, self.slots)

    def predict(self, data: Data, ctx: harness.Context) -> NDArray[Any]:
        points, step = Points.of(data, self.slots), max(MOST_DISTANCES // len(self.train.values), 1)
        filled = points.values.astype(np.float32)
        # A category counts as one value, however many slots it has.
        weights = 1 / self.slots.sizes.clip(1)[self.slots.columns] if self.slots else None
        for rows in (np.s_[start : start + step] for start in range(0, len(filled), step)):
            some = Points(points.values[rows], points.observed[rows])
            found = distances(some, self.train, weights)
            for values, known, distance in zip(filled[rows], some.observed, found, strict=True):
                values[~known] = self._average(np.flatnonzero(~known), distance)
        if isinstance(data, harness.Table):
            assert self.slots
            return as_prediction(self.slots.decode(np.nan_to_num(filled)), data)
        return np.nan_to_num(filled / (data.levels - 1), nan=0.5).reshape(data.values.shape)

    def save(self, folder: Path) -> None:
        state = {"values": self.train.values, "observed": self.train.observed}
        state |= vars(self.slots) if self.slots else {}
        save_file(
            {n: np.ascontiguousarray(a) for n, a in state.items()},
            Path(folder, "model.safetensors"),
        )

    def load(self, folder: Path) -> None:
        state = load_file(Path(folder, "model.safetensors"))
        self.train = Points(flat(state.pop("values")), flat(state.pop("observed")))
        self.slots = Slots(**state) if "sizes" in state else None

    def _average(self, places: NDArray[np.intp], distance: NDArray[np.float32]) -> NDArray[Any]:
        """Look at ever more of the nearest examples, until each value is shown by enough of them.

        One that no comparable example shows gets its mean over all, or NaN if none shows it.
        """
        values, observed = self.train.values, self.train.observed
        totals, counts = np.zeros((2, len(places)))
        short = np.arange(len(places))
        comparable, reach = int(np.count_nonzero(distance < np.inf)), 0
        while len(short) and reach < comparable:
            reach = min(4 * max(reach, self.neighbours), comparable)
            near = _nearest(distance, reach)
            shown = observed[near][:, places[short]]
            donors = shown & (shown.cumsum(0, np.int32) <= self.neighbours)
            totals[short] = (values[near][:, places[short]] * donors).sum(0, float)
            counts[short] = donors.sum(0)
            short = short[counts[short] < self.neighbours]
        if (none := counts == 0).any():
            totals[none], counts[none] = (
                a[:, places[none]].sum(0, float) for a in (values, observed)
            )
        return np.where(counts > 0, totals / counts.clip(1), np.nan)


def _nearest(distance: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """In order, with the earlier of equals first. A sample bounds the search from above."""
    sample = distance[:: max(min(len(distance) // (4 * count), 16), 1)]
    near = np.flatnonzero(distance <= np.partition(sample, count - 1)[count - 1])
    near = near[distance[near] <= np.partition(distance[near], count - 1)[count - 1]]
    return near[distance[near].argsort(kind="stable")[:count]]


def distances(points: Points, train: Points, weights: Any = None) -> NDArray[np.float32]:
    """(example, training example): the mean squared difference over the values that both show.

    Infinite where there is no such value. Hidden values are 0, so products need no masking.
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
