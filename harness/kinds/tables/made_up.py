"""A made-up table for `harness check`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .column import Column


def mixed_columns(count: int, rng: np.random.Generator) -> dict[Column, NDArray[Any]]:
    """Return a column of each sort, all but the constant one depending on each other."""
    first, second, third = rng.normal(size=count) + rng.normal(size=(3, count)) / 2
    return {
        Column("number"): first,
        Column("large"): 1000 * np.exp(second),
        Column("integer", "integer"): (10 * third).round(),
        Column("category", "category", ("a", "b", "c")): np.digitize(first, [-0.5, 0.5]),
        Column("constant"): np.full(count, 0.5),
    }
