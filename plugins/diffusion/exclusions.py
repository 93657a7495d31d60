"""Pairs of values that all but exclude each other, such as a husband who is not married.

A regularised network leaves such a pair a chance of a few percent. That costs a draw little, but
it can move a regression among those columns by many standard errors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness

from .bins import Bins, Singles
from .table_restorer import Cells

FEW_VALUES = 10  # a number with no more than these is treated like a category
MOST_VALUES = 500  # of all columns together: the commonest
MOST_SEEN, LEAST_EXPECTED, RAREST_RATIO = 2, 4, 1 / 8  # rows, rows, and the one over the other
UNLEARNED = 0.5  # the share of a pair's log ratio that the network is taken to miss
NEVER = -10  # the logit for a pair that no row has


@dataclass(frozen=True)
class Exclusions:
    """What a shown value takes from the logits of the values that hardly ever go with it."""

    columns: NDArray[np.intp]  # (value,)
    bins: NDArray[np.intp]  # (value,)
    penalties: Singles  # (value, value)

    @classmethod
    def of(cls, train: harness.Table, bins: Bins) -> Self:
        """Find the pairs that are far rarer than they would be in independent columns."""
        columns, own = bins.commonest(bins.categorical | (bins.counts <= FEW_VALUES), MOST_VALUES)
        known = train.observed[:, columns].astype(np.float32)
        has = (bins.indices(train.values)[:, columns] == own) * known
        seen, beside = has.T @ has, has.T @ known
        expected = beside * beside.T / (known.T @ known).clip(1)
        ratios = seen.clip(1) / expected.clip(1)
        penalties = np.select(
            [(columns == columns[:, None]) | (expected < LEAST_EXPECTED), seen == 0],
            [0, NEVER],
            UNLEARNED * np.log(ratios) * ((seen <= MOST_SEEN) & (ratios <= RAREST_RATIO)),
        )
        return cls(columns, own, penalties.astype(np.float32))

    def applied(self, logits: Singles, cells: Cells) -> Singles:
        """Add the penalties to the logits (wanted cell, bin) in place, and return those."""
        places, shown, wanted = (field.numpy() for field in cells[:3])
        has = (places[:, self.columns].round() == self.bins) & shown[:, self.columns]
        row, value = wanted[:, self.columns].nonzero()
        cell = (wanted.cumsum().reshape(wanted.shape) - 1)[row, self.columns[value]]
        logits[cell, self.bins[value]] += (has @ self.penalties)[row, value]
        return logits
