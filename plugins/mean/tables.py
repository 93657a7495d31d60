"""`mean` for tables."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

import harness

from ..shared.coding import keeps_columns
from ..shared.fences import tamed
from ..shared.slots import Floats, Slots, as_prediction

DONORS = 10_000


@keeps_columns
class TableMean(harness.Model):
    """The floor: each column follows its own histogram, whatever the others show."""

    handles = (harness.Table,)
    donors: Floats  # (donor, column): evenly spaced among a column's sorted values
    typical: Floats  # (column,): the mean, or the commonest category

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        slots = Slots.of(train)
        train = tamed(train, slots.fences)
        counts = train.observed.sum(0)
        values = np.sort(np.where(train.observed | (counts == 0), train.values, np.inf), 0)
        ranks = (np.arange(DONORS)[:, None] + 0.5) / DONORS * counts
        self.donors = np.take_along_axis(values, ranks.astype(int), 0)
        self.typical = slots.decode(slots.average(train))

    def sample(self, table: harness.Table, draws: int, ctx: harness.Context) -> Floats:
        chosen = (ctx.rng.random((draws, *table.values.shape)) * DONORS).astype(int)
        return as_prediction(self.donors[chosen, np.arange(len(table.columns))], table)

    def predict(self, table: harness.Table, ctx: harness.Context) -> Floats:
        return as_prediction(self.typical, table)

    def save(self, folder: Path) -> None:
        state = {"donors": self.donors, "typical": self.typical}
        save_file(state, Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        vars(self).update(load_file(Path(folder, "model.safetensors")))
