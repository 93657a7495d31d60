"""`stacked`: a Gaussian's guess at each cell of a table, corrected by a forest for its column."""

from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

import harness

from ..shared.coding import keeps_columns
from ..shared.fences import tamed
from ..shared.options import Positive
from ..shared.slots import Floats, as_prediction
from .copula import Copula
from .forest import Forest
from .tables import TableGaussian, check_width

MOST_ROWS = 20_000  # that a forest is grown on
SMALLEST_LEAF, MOST_LEAVES = 2, 1000
PRIOR_ROWS = 2  # the Gaussian's ridge is so many rows' share of the table
TRUST = 0.75  # the share of a forest's correction that is applied
HANDED_OVER = (
    1.5  # times the variance that the Gaussian leaves, of 1: the forest's share of a guess
)


@keeps_columns
class Stacked(harness.Model):
    """A Gaussian copula whose guess at each cell is corrected by a forest of extra trees."""

    trees: Annotated[Positive, Meta(description="Trees in each column's forest.")] = 30

    handles = (harness.Table,)
    copula: Copula
    forests: dict[int, Forest]  # by column
    kept: Floats  # (slot,): the share of the Gaussian's guess that a forest builds on

    def accept(self, train: harness.Table) -> None:
        check_width(train)

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        """Hide each column in turn, and grow a forest on what the Gaussian then gets wrong.

        The less the Gaussian explains, the more of its guess is left for the forest to find again.
        A mean of like rows is then the steadier, while an exact linear relation stays exact.
        """
        ridge = max(PRIOR_ROWS / len(train), TableGaussian.ridge)
        self.copula, self.forests = Copula.fitted(train, ridge, ctx.rng), {}
        slots = self.copula.slots
        self.kept = np.ones(len(slots.columns))
        train = tamed(train[ctx.rng.permutation(len(train))[:MOST_ROWS]], slots.fences)
        for at in ctx.progress(np.flatnonzero(train.observed.any(0)).tolist(), "growing"):
            rows, own = train[train.observed[:, at]], slots.columns == at
            guess, inputs = self._guess_and_inputs(rows.keep(np.arange(len(rows.columns)) != at))
            truth, guess = slots.encode(rows)[0][:, own], guess[:, own]
            self.kept[own] = (1 - HANDED_OVER * (truth - guess).var(0)).clip(0)
            misses = truth - self.kept[own] * guess
            forest = ExtraTreesRegressor(
                self.trees,
                max_features=0.5,
                min_samples_leaf=max(SMALLEST_LEAF, len(rows) // MOST_LEAVES),
                random_state=int(ctx.rng.integers(2**31)),
            ).fit(inputs, misses if own.sum() > 1 else misses[:, 0])
            self.forests[at] = Forest.of(forest)

    def predict(self, table: harness.Table, ctx: harness.Context) -> Floats:
        slots = self.copula.slots
        guess, inputs = self._guess_and_inputs(tamed(table, slots.fences))
        for at, forest in self.forests.items():
            if (hidden := ~table.observed[:, at]).any():
                cells = np.ix_(hidden, own := slots.columns == at)
                corrected = self.kept[own] * guess[cells] + forest.predict(inputs[hidden])
                guess[cells] += TRUST * (corrected - guess[cells])
        return as_prediction(slots.decode(guess), table)

    def _guess_and_inputs(self, shown: harness.Table) -> tuple[Floats, NDArray[np.float32]]:
        """Return what the forests correct, by (row, slot), and what they see.

        They see the Gaussian's completion, and the known cells with NaN in the gaps. Categories
        start from 0, so that their forest gives the chance of each.
        """
        slots = self.copula.slots
        completed = slots.encode(harness.Table(self.copula.predict(shown)))[0]
        known = np.where(shown.observed, (shown.values - slots.means) / slots.scales, np.nan)
        inputs = np.hstack([completed, known]).astype(np.float32, order="C")
        return np.where(slots.sizes[slots.columns] > 0, 0, completed), inputs
