"""The columns and the figure of a coverage board."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import harness

from ..metrics import Floats
from .estimands import SORTS, Estimands

LEVEL = 0.95
NORMAL_WIDTH = 3.92  # of a 95% interval, in standard errors

INTERVAL = harness.Metric(
    "Interval score: a 95% interval's width, and 40 times the distance by which it misses, in "
    "widths of the whole sample's. Proper. Each sort of estimand counts alike."
)
COVERAGE = harness.Metric("The share of the 95% intervals that hold the truth.", "nearest", LEVEL)
WIDTH = harness.Metric("The intervals' width, in widths of the whole sample's.")
BIAS = harness.Metric(
    "Root mean square of the estimates' biases, in standard errors of the whole sample."
)
OF_SORT = {
    "means": "the means of numbers",
    "shares": "the shares of categories",
    "pairs": "the shares of pairs of categories",
    "slopes": "regression slopes",
}


@dataclass(frozen=True)
class Replication:
    """What one sample gave. Each array is (estimand,).

    Attributes:
        pooled: As `harness.pool_estimates` returns it.
        whole: The estimates from the sample before any cell was hidden.
        scored: True where the estimand lost a cell. Any other says nothing about the model.
        mechanism: The number of the way in which cells were hidden.
    """

    pooled: Mapping[str, Floats]
    whole: Floats
    scored: harness.Mask
    mechanism: int


def outcome(estimands: Estimands, replications: Sequence[Replication]) -> harness.Outcome:
    """Score the intervals. Arrays here are (replication, estimand)."""
    estimates, low, high = (
        np.array([one.pooled[name] for one in replications]) for name in ("estimate", "low", "high")
    )
    scored = np.array([one.scored for one in replications])
    unit, truth = NORMAL_WIDTH * estimands.errors, estimands.truth
    widths, misses = (high - low) / unit, np.maximum(low - truth, truth - high).clip(0) / unit
    # Gneiting and Raftery, "Strictly Proper Scoring Rules, Prediction, and Estimation", Eq. 43.
    intervals, covered = widths + 2 / (1 - LEVEL) * misses, misses == 0
    sorts = {sort: among for sort in SORTS if (among := scored & (estimands.sorts == sort)).any()}
    weights = _normalised(sum(map(_normalised, sorts.values())))

    def mean(metric: harness.Metric, values: Floats, weights: Floats) -> harness.Score:
        return metric.mean((values * weights).sum(1), weights.any(1))

    scores = {
        "interval": mean(INTERVAL, intervals, weights),
        "coverage": mean(COVERAGE, covered, weights),
        "width": mean(WIDTH, widths, weights),
    }
    shifts = (estimates - [one.whole for one in replications]) / estimands.errors
    mechanisms = np.array([one.mechanism for one in replications])
    if np.bincount(mechanisms[scored.any(1)]).max() > 1:
        scores["bias"] = BIAS.pooled(_bias, shifts, weights, mechanisms, scored=scored.any(1))
    for sort, among in sorts.items():
        metric = harness.Metric(f"coverage, for {OF_SORT[sort]}.", "nearest", LEVEL)
        scores[f"coverage_{sort}"] = mean(metric, covered, _normalised(among))
    for sort, among in sorts.items():
        metric = harness.Metric(f"interval, for {OF_SORT[sort]}.")
        scores[f"interval_{sort}"] = mean(metric, intervals, _normalised(among))
    return harness.Outcome(scores, {"estimands": _figure(widths, covered, sorts)})


def _normalised(weights: NDArray[np.generic] | int) -> Floats:
    """Scale each replication's weights to a sum of 1, unless all are 0."""
    scaled = np.asarray(weights, float)
    return scaled / scaled.sum(1, keepdims=True).clip(1)


def _bias(shifts: Floats, weights: Floats, mechanisms: NDArray[np.intp]) -> float:
    """Return the root mean square of the mean shifts from the whole sample's estimates.

    Opposite mechanisms give opposite biases, so each has its own mean. Its square is estimated from
    products of two different replications, to which noise adds nothing.
    """
    squares, total = 0.0, 0.0
    for mechanism in np.unique(mechanisms):
        roots = np.sqrt(weights[mechanisms == mechanism])
        weighted = roots * shifts[mechanisms == mechanism]
        squares += np.square(weighted.sum(0)).sum() - np.square(weighted).sum()
        total += np.square(roots.sum(0)).sum() - np.square(roots).sum()
    return float(np.sqrt(np.divide(max(squares, 0), total)))


def _figure(
    widths: Floats, covered: harness.Mask, sorts: dict[str, harness.Mask]
) -> harness.Points:
    def points(among: harness.Mask) -> list[tuple[float, float]]:
        x, y = (_normalised(among.T) * values.T for values in (widths, covered))
        pairs = np.stack([x.sum(1), y.sum(1)], 1)[among.any(0)]
        return [(x, y) for x, y in pairs.round(3).tolist()]

    return harness.Points(
        caption=(
            "Each estimand's coverage against its mean width, with a large mark at their mean. "
            "The best place is on the dashed line, far to the left."
        ),
        x_label="width, in widths of the whole sample's",
        y_label="coverage",
        panels={sort: points(among) for sort, among in sorts.items()},
        target=LEVEL,
    )
