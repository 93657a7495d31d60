"""Tests that draws which were made outside could be independent.

The scores compare the first half of the draws with the second. Halves that were pushed apart, by
sorting the draws for instance, would score better than the true distribution does. If the draws are
independent, every division into halves is as likely as the given one, so that is the yardstick.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.examples import Examples, chunks_of

MOST_DEVIATIONS = 6  # more than one example of eight draws can reach alone
MOST_DIVISIONS = 500


def halves_are_apart(shown: Examples, draws: NDArray[Any]) -> bool:
    """Whether the halves of the draws are further from each other than chance allows."""
    pairs = list(itertools.combinations(range(len(draws)), 2))
    across = _pairs_across(len(draws), pairs)
    excess, variance = np.zeros((2, 2))
    for rows, span in chunks_of(shown):
        some = np.asarray(draws[:, span])
        gaps = (shown.distances(some[one], some[other]) for one, other in pairs)
        squares = np.stack([np.square(gap).reshape(len(gap), -1).sum(1, float) for gap in gaps], 1)
        squares = np.add.reduceat(squares, shown[rows].stretches())
        # Distances show a little in many examples, and their squares show much in a few.
        apart = np.stack([np.sqrt(squares), squares]) @ across.T  # (power, example, division)
        excess += (apart[..., 0] - apart.mean(-1)).sum(1)
        variance += apart.var(-1).sum(1)
    return bool((excess > MOST_DEVIATIONS * np.sqrt(variance) + 1e-6).any())


def _pairs_across(count: int, pairs: list[tuple[int, int]]) -> NDArray[np.float64]:
    """Return (division, pair): 1 where the division parts the pair. The given one is first."""
    rng = np.random.default_rng(0)
    orders = [np.arange(count), *(rng.permutation(count) for _ in range(MOST_DIVISIONS))]
    in_first = np.array(orders) < count // 2
    parted = in_first[:, [one for one, _ in pairs]] != in_first[:, [other for _, other in pairs]]
    return parted[np.sort(np.unique(parted, axis=0, return_index=True)[1])].astype(float)
