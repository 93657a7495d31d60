"""`knn` for images and for tables."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

import harness

from ..shared.coding import keeps_columns
from ..shared.pixels import flat
from ..shared.slots import Floats, Slots, as_prediction
from .neighbours import Points, filled_by_neighbours

FILE = "model.safetensors"

Neighbours = Annotated[
    int, Meta(ge=1, description="Training examples that are averaged for a value.")
]


class ImageNeighbours(harness.Model):
    """Each hidden value is its mean over the nearest training examples that show it."""

    neighbours: Neighbours = 20

    handles = (harness.Images,)
    query_options = ("neighbours",)
    train: Points

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        self.train = Points(flat(train.values), flat(train.observed))

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[Any]:
        points = Points(flat(images.values), flat(images.observed))
        levels = filled_by_neighbours(points, self.train, self.neighbours)
        return np.nan_to_num(levels / (images.levels - 1), nan=0.5).reshape(images.values.shape)

    def save(self, folder: Path) -> None:
        _store(folder, values=self.train.values, observed=self.train.observed)

    def load(self, folder: Path) -> None:
        state = load_file(Path(folder, FILE))
        self.train = Points(flat(state["values"]), flat(state["observed"]))


@keeps_columns
class TableNeighbours(harness.Model):
    """Each hidden cell is its mean over the nearest training rows that show it."""

    neighbours: Neighbours = 20

    handles = (harness.Table,)
    query_options = ("neighbours",)
    slots: Slots
    train: Points

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        self.slots = Slots.of(train)
        self.train = self._points(train)

    def predict(self, table: harness.Table, ctx: harness.Context) -> Floats:
        # A category counts as one value, however many slots it has.
        weights = 1 / self.slots.sizes.clip(1)[self.slots.columns]
        filled = filled_by_neighbours(self._points(table), self.train, self.neighbours, weights)
        return as_prediction(self.slots.decode(np.nan_to_num(filled)), table)

    def save(self, folder: Path) -> None:
        _store(folder, values=self.train.values, observed=self.train.observed, **vars(self.slots))

    def load(self, folder: Path) -> None:
        state = load_file(Path(folder, FILE))
        self.train = Points(state.pop("values"), state.pop("observed"))
        self.slots = Slots(**state)

    def _points(self, table: harness.Table) -> Points:
        values, observed = self.slots.encode(table)
        return Points(values.astype(np.float32), np.ascontiguousarray(observed))


def _store(folder: Path, **arrays: NDArray[Any]) -> None:
    save_file({name: np.ascontiguousarray(one) for name, one in arrays.items()}, Path(folder, FILE))
