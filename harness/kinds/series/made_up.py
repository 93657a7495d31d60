"""A made-up series for `harness check`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tables.column import Column
from ..tables.made_up import mixed_columns

JITTER = 0.3  # deviations of noise on the column by which the rows are sorted


def wandering_columns(count: int, rng: np.random.Generator) -> dict[Column, NDArray[Any]]:
    """Return a table's made-up columns, in an order in which each row is like the one before."""
    columns = mixed_columns(count, rng)
    first = next(iter(columns.values()))
    waves = np.sin(np.arange(count) * 2 * np.pi / 24) + JITTER * rng.normal(size=count)
    order = first.argsort()[waves.argsort().argsort()]
    return {column: values[order] for column, values in columns.items()}
