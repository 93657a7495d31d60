"""A table as plain numbers: a slot for each number, and one for each category of a column."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import harness

from .fences import Fences, fences_of, no_fences, tamed

Floats = NDArray[np.float64]

BLOCK = 10_000  # rows that are encoded at a time


@dataclass(frozen=True)
class Slots:
    """Numbers are standardised. A category is 1 in its own slot, and 0 in its column's others.

    An ordered category counts as a number, and a wild number as hidden.
    """

    means: Floats  # (column,)
    scales: Floats  # (column,)
    sizes: NDArray[np.intp]  # (column,): its categories if they have no order, or 0
    fences: Fences = field(default_factory=no_fences)

    @classmethod
    def of(cls, train: harness.Table) -> Self:
        sizes = np.array([len(column.categories) for column in train.columns]) * train.unordered
        fences = fences_of(train)
        return cls(*tamed(train, fences).moments(), sizes, fences)

    @property
    def columns(self) -> NDArray[np.intp]:
        """The column of each slot."""
        return np.arange(len(self.sizes)).repeat(self.sizes.clip(1))

    @property
    def starts(self) -> NDArray[np.intp]:
        """The first slot of each column."""
        return self.sizes.clip(1).cumsum() - self.sizes.clip(1)

    def spans(self) -> dict[int, slice]:
        """Return the slots of each column of categories."""
        pairs = enumerate(zip(self.starts.tolist(), self.sizes.tolist(), strict=True))
        return {at: slice(start, start + size) for at, (start, size) in pairs if size}

    def encode(self, table: harness.Table) -> tuple[Floats, harness.Mask]:
        """Return the values, with 0 where they are hidden, and the mask. Both are (row, slot)."""
        column, table = self.columns, tamed(table, self.fences)
        values, observed = table.values[:, column], table.observed[:, column]
        ones = values == np.arange(len(column)) - self.starts[column]
        numbers = (values - self.means[column]) / self.scales[column]
        return np.where(self.sizes[column] > 0, ones, numbers) * observed, observed

    def average(self, table: harness.Table) -> Floats:
        """Return the mean of each slot's known values."""
        table = tamed(table, self.fences)
        parts = [
            self.encode(table[at : at + BLOCK])[0].sum(0) for at in range(0, len(table), BLOCK)
        ]
        return np.sum(parts, 0) / table.observed.sum(0).clip(1)[self.columns]

    def decode(self, slots: NDArray[Any], uniform: Floats | None = None) -> Floats:
        """Turn (..., slot) into a table's values (..., column).

        A category's slot is its weight. The heaviest category is taken, unless `uniform` numbers by
        (..., column) are given to draw one with.
        """
        values = (slots[..., self.starts] * self.scales + self.means).clip(*self.fences)
        for at, span in self.spans().items():
            if uniform is None:
                values[..., at] = slots[..., span].argmax(-1)
            else:
                totals = slots[..., span].clip(1e-9).cumsum(-1)
                values[..., at] = (totals < uniform[..., at, None] * totals[..., -1:]).sum(-1)
        return values


def as_prediction(values: Floats, table: harness.Table) -> Floats:
    """Return the values with the known cells put back, and each level of a category whole."""
    return np.where(
        table.observed, table.values, np.where(table.categorical, values.round(), values)
    )


def as_draws(values: Floats, table: harness.Table) -> Floats:
    """Return the values with the known cells put back, and each integer whole."""
    return as_prediction(np.where(table.whole, values.round(), values), table)
