"""Tells rows that were copied from rows that are equal by chance.

A copy on the other side of a split gives its original's cells away. But where few patterns are
possible, as with four yes/no columns, a split that kept equal rows together would test only
patterns that no model has seen.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FEWEST_EXPECTED = 0.01  # equal rows, for chance to count as their explanation
MOST_COPIES = 10  # any further equal rows are evidence that their pattern is a common one


def originals(values: NDArray[Any], identities: NDArray[Any]) -> NDArray[np.intp]:
    """Return the first of each row's copies, or else the row itself."""
    _, first, pattern, sizes = np.unique_all(identities)
    rows = np.arange(len(values))
    if len(first) == len(values):
        return rows
    expected = len(values) * _chances(values, sizes[pattern].clip(max=MOST_COPIES))
    return np.where(expected < FEWEST_EXPECTED, first[pattern], rows)


def _chances(values: NDArray[Any], suspects: NDArray[np.intp]) -> NDArray[np.float64]:
    """Estimate the chance of each row from all but its suspected copies.

    A cell counts as given the one before it, where that makes it likelier.
    """
    count = len(values)
    chances, before = np.ones(count), np.zeros(count, np.intp)
    for column in values.T:
        cells = np.unique_inverse(column).inverse_indices
        alone = (_shared(cells) - suspects + 0.5) / count
        given = (_shared(before * count + cells) - suspects) / (_shared(before) - suspects + 1)
        chances, before = chances * np.maximum(alone, given), cells
    return chances


def _shared(keys: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return how often each key occurs."""
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[places]
