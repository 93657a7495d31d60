"""The pooled metrics that images and tables share."""

import numpy as np

import harness

from .completions import Floats

SPREAD = harness.Metric(
    "Variance of the draws over the squared error of their mean. Below 1 is over-confident.",
    direction="nearest",
    target=1.0,
)


def spread(variance: Floats, error: Floats, scored: harness.Mask) -> dict[str, harness.Score]:
    """The column, if there is one: a model that is never wrong has no ratio."""
    if error.sum() <= 0:
        return {}
    return {"spread": SPREAD.pooled(lambda v, e: v.sum() / e.sum(), variance, error, scored=scored)}


def pooled_root(errors: Floats, counts: np.ndarray) -> float:
    """The root of the pooled error, whose unbiased estimate from draws can fall below 0."""
    return float(np.sqrt(np.maximum((errors * counts).sum() / counts.sum(), 0)))
