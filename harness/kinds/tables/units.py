"""A table in other units, with which `harness check` finds a model that depends on them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .table import Table

OFFSET = 2.0**30  # deviations. Double precision still tells the values apart, and single does not.
FACTOR = 2.0**13  # by which the wider columns shrink and the narrower grow, so that they swap


def in_other_units(table: "Table") -> tuple["Table", Callable[[NDArray[Any]], NDArray[Any]]]:
    """Return the table with other offsets and units, and a function that converts an answer back.

    What a column can hold stays the same: integers keep their unit, and categories their indices.
    A constant column has no scale that a model could learn, so it is left as it is.
    """
    first = table.values[table.observed.argmax(0), np.arange(len(table.columns))]
    changed = ((table.values != first) & table.observed).any(0) & ~table.categorical
    offsets = np.where(changed, OFFSET * table.scales.deviations, 0)
    offsets = np.where(table.whole, offsets.round(), offsets)
    numbers, units = np.flatnonzero(changed & ~table.whole), np.ones(len(table.columns))
    narrow, wide = np.split(
        numbers[table.scales.deviations[numbers].argsort()], [len(numbers) // 2]
    )
    units[narrow], units[wide] = FACTOR, 1 / FACTOR
    converted = table.holding((table.values + offsets) * units, table.observed)
    return converted, lambda answer: answer / units - offsets
