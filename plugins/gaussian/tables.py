"""`gaussian` for tables."""

from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta
from safetensors.numpy import load_file, save_file

import harness

from ..shared.coding import keeps_columns
from ..shared.slots import Floats, Slots
from .copula import Copula

MOST_SLOTS = 1000
ROWS_AT_A_TIME = 2000


@keeps_columns
class TableGaussian(harness.Model):
    """A Gaussian copula over all columns, conditioned exactly on the known cells."""

    ridge: Annotated[
        float, Meta(ge=1e-06, description="What is added to each variance of the scores.")
    ] = 0.003

    handles = (harness.Table,)
    copula: Copula

    def accept(self, train: harness.Table) -> None:
        check_width(train)

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        self.copula = Copula.fitted(train, self.ridge, ctx.rng)

    def predict(self, table: harness.Table, ctx: harness.Context) -> Floats:
        return self.copula.predict(table)

    def sample(self, table: harness.Table, draws: int, ctx: harness.Context) -> Floats:
        return self.copula.sample(table, draws, ctx.rng)

    def impute(self, train: harness.Table, count: int, ctx: harness.Context) -> Floats:
        """Complete the training table `count` times, each under a bootstrapped Gaussian."""
        found = np.empty((count, *train.values.shape))
        for values in ctx.progress(found, "imputing"):
            copula = self.copula.bootstrapped(train, self.ridge, ctx.rng)
            for start in range(0, len(train), ROWS_AT_A_TIME):
                rows = np.s_[start : start + ROWS_AT_A_TIME]
                values[rows] = copula.sample(train[rows], 1, ctx.rng)[0]
        return found

    def save(self, folder: Path) -> None:
        save_file(self.copula.state(), Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        self.copula = Copula.from_state(load_file(Path(folder, "model.safetensors")))


def check_width(train: harness.Table) -> None:
    """Decline a table that has too many slots for one Gaussian."""
    if (count := len(Slots.of(train).columns)) > MOST_SLOTS:
        raise harness.UsageError(
            f"It is limited to {MOST_SLOTS:,} numbers and categories together, and this "
            f"has {count:,}."
        )
