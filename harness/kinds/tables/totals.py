"""A row of totals is no record, and would swamp the scale on which errors are measured."""

import numpy as np
from numpy.typing import NDArray

from ...errors import UsageError

FEWEST_TERMS = 10  # fewer add up to another cell by chance
ROUNDING = 1e-3  # a spreadsheet adds up more digits than it saves
LAST_ROWS = 3  # a mean or a count may follow the totals


def refuse_totals(name: str, numbers: NDArray[np.float64]) -> None:
    """Refuse a first row that adds up those below it, or a late one that adds up those above."""
    used = np.flatnonzero(~np.isnan(numbers).all(1))
    ends = [(at, numbers[at + 1 :]) for at in used[:1]]
    ends += [(at, numbers[:at]) for at in used[-LAST_ROWS:]]
    for at, others in ends:
        if _adds_up(numbers[at], others):
            raise UsageError(
                f"Row {at + 1:,} of the data in {name} holds the totals of the other rows. Remove "
                "it, or move it to the middle if it is a record."
            )


def _adds_up(row: NDArray[np.float64], others: NDArray[np.float64]) -> bool:
    """Whether at least half of the row's numbers are the sums of their columns."""

    def is_sum(at: np.integer) -> bool:
        terms = others[abs(others[:, at]) > 0, at]
        return bool(
            len(terms) >= FEWEST_TERMS
            and abs(row[at]) > abs(terms).max()
            and np.isclose(terms.sum(), row[at], ROUNDING, 0)
        )

    return bool(np.mean([is_sum(at) for at in np.flatnonzero(~np.isnan(row))]) >= 0.5)
