"""Tests on the ranks of several rows, with the dataset as their unit.

They follow Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets". An array of
ranks is (dataset, row). scipy.stats is slow to import, so each function loads it when called.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.metrics import ALPHA, Estimate


def rank_interval(ranks: NDArray[Any], rows: int) -> tuple[float, float] | None:
    """Return the 95% interval of one row's mean rank, given its rank on each dataset.

    It is Student's, with a least width. A few datasets often agree by chance: all that they show
    is that the row has another place on less than a certain share of datasets.
    """
    if (count := len(ranks)) < 2:
        return None
    mean, error = float(ranks.mean()), float(ranks.std(ddof=1)) / math.sqrt(count)
    high = Estimate(mean, error, count - 1).interval()[1] or mean
    margin = max(high - mean, 1 - ALPHA ** (1 / count))
    return max(mean - margin, 1.0), min(mean + margin, float(rows))


def p_value_of_no_difference(ranks: NDArray[Any]) -> float:
    """Test whether any row differs from another: Friedman's test, or for two the sign test."""
    from scipy import stats

    if not np.ptp(ranks, axis=1).any():
        return 1.0
    if ranks.shape[1] == 2:
        wins, losses = (int((ranks[:, row] < ranks[:, 1 - row]).sum()) for row in (0, 1))
        return float(stats.binomtest(wins, wins + losses).pvalue)
    return float(stats.friedmanchisquare(*ranks.T).pvalue)


def critical_difference(rows: int, datasets: int) -> float:
    """Return the gap between two mean ranks from which Nemenyi's test tells them apart."""
    from scipy import stats

    quantile = float(stats.studentized_range.ppf(1 - ALPHA, rows, math.inf)) / math.sqrt(2)
    return quantile * math.sqrt(rows * (rows + 1) / (6 * datasets))


def groups_within(means: list[float], gap: float) -> list[tuple[int, int]]:
    """Return the first and last place of each longest run of sorted means that span under `gap`."""
    groups: list[tuple[int, int]] = []
    for first, mean in enumerate(means):
        last = sum(other - mean < gap for other in means) - 1
        if last > first and not (groups and groups[-1][1] == last):
            groups.append((first, last))
    return groups
