"""`gaussian` for tables: fitted by EM, with a slot for each category."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import harness

from .. import normal
from ..slots import Floats, Slots, as_draws, as_prediction

MOST_SLOTS = 1000


@dataclass(frozen=True)
class TableGaussian:
    slots: Slots
    mean: NDArray[Any]  # (slot,)
    precision: NDArray[Any]

    @classmethod
    def fitted(cls, train: harness.Table, ridge: float, rng: np.random.Generator) -> Self:
        slots = Slots.of(train)
        rows = train[rng.permutation(len(train))[: normal.enough_rows(len(slots.columns))]]
        return cls(slots, *normal.expectation_maximisation(*slots.encode(rows), ridge, rng))

    def predict(self, table: harness.Table) -> Floats:
        return as_prediction(self.slots.decode(self._means(table)), table)

    def sample(self, table: harness.Table, draws: int, rng: np.random.Generator) -> Floats:
        """Categories first, each by its expected slots, and then the numbers given those."""
        uniform = rng.random((draws, *table.values.shape))
        chosen = as_prediction(
            self.slots.decode(self._means(table)[None].repeat(draws, 0), uniform), table
        )
        known = np.tile(table.observed | table.categorical, (draws, 1))
        values, observed = self.slots.encode(given := table.holding(np.concatenate(chosen), known))
        noise = rng.standard_normal(values.shape)
        for part in normal.conditionals(values - self.mean, observed, self.precision):
            jitter = 1e-12 * np.eye(part.places.shape[1])  # the padding is 0
            white = np.take_along_axis(noise[part.rows], part.places, 1)[..., None]
            shaped = np.linalg.cholesky(part.covariances + jitter) @ white
            values[part.rows] = self.mean + part.filled + part.scattered(shaped[..., 0])
        return as_draws(self.slots.decode(values), given).reshape(uniform.shape)

    def _means(self, table: harness.Table) -> Floats:
        values, observed = self.slots.encode(table)
        parts = normal.conditionals(values - self.mean, observed, self.precision)
        return self.mean + np.concatenate([part.filled for part in parts])
