"""Nearest neighbours among incomplete examples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

import harness

from ..slots import Slots, as_prediction
from .flat import BLOCK, flat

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
            return cls(values.astype(np.float32), observed)
        return cls(flat(data.values), flat(data.observed))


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
        state = vars(self.train) | (vars(self.slots) if self.slots else {})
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
    useful = points.observed.any(0)
    values, observed = (a.compress(useful, 1).astype(np.float32) for a in vars(points).values())
    counted = observed if weights is None else observed * weights[useful].astype(np.float32)
    binary = weights is None and max(train.values.max(), points.values.max()) <= 1
    found = np.empty((len(values), len(train.values)), np.float32)
    for rows in (np.s_[start : start + BLOCK] for start in range(0, len(train.values), BLOCK)):
        others, shown = (
            a[rows].compress(useful, 1).astype(np.float32) for a in vars(train).values()
        )
        shared = counted @ shown.T
        if binary:  # as signs, two values have the product 1 if they agree and -1 if not
            squares = (shared - (2 * values - observed) @ (2 * others - shown).T) / 2
        else:
            squares = values**2 @ shown.T + observed @ (others**2).T - 2 * values @ others.T
        found[:, rows] = np.where(shared > 0, squares / shared.clip(1e-3), np.inf)
    return found
