"""What the scores of images and of tables share."""

import numpy as np
from numpy.typing import NDArray

import harness

Floats = NDArray[np.floating]

DRAWS, CALLS = 8, 2  # for each example, and the independent calls that they come from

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
