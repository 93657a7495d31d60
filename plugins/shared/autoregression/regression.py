"""Regresses a step's slots on its lags and features, from sums of their products."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from ..slots import Floats

LEAST_VARIANCE = 1e-9  # of an innovation, in the variance of its slot

# Imagined rows, which pull a regression toward a simpler one.
OWN_ROWS, FEATURE_ROWS = 1.0, 4.0
CROSS_ROWS = 150.0  # for each slot: toward no effect of the other columns' past
GROUP_ROWS = 10.0  # for each term: toward the weights of all groups
GROUP_NOISE_ROWS = 10.0  # for each slot: toward the innovations of all groups
UNRELATED_ROWS = 0.2  # for each slot: toward uncorrelated innovations and levels
LEAST_UNIT = 0.01  # of a slot's variance: the least innovation by which a ridge is scaled
CLEAR_GAIN = 0.2  # of an innovation's variance. Other columns' past that explains more is set free.


def whitening(sums: Floats, width: int, depth: int) -> Floats:
    """Return the weights of each group, from its sums over the slots, the lags and the features.

    Each slot is first regressed on its own past. All the other terms then correct that as far as a
    ridge lets them, and each group corrects the result (Litterman's prior, in stages).
    """
    pooled, constant = sums.sum(0), (depth + 1) * width
    rows, residuals = max(pooled[constant, constant], 1), _own_past(pooled, width, depth)
    noise = loosened(residuals @ pooled @ residuals.T, rows)
    ridge = FEATURE_ROWS * np.eye(len(pooled) - width)
    unit = (noise + np.diag(noise.diagonal() + LEAST_UNIT)) / 2
    ridge[: depth * width, : depth * width] = np.kron(np.diag(np.arange(1.0, depth + 1)), unit)
    loose = _corrected(residuals, pooled, ridge)
    ridge[: depth * width] *= CROSS_ROWS * width
    residuals = _corrected(residuals, pooled, ridge)
    gains = 1 - _squares(loose, pooled) / _squares(residuals, pooled) - 3 * len(pooled) / rows
    residuals += (gains / CLEAR_GAIN - 1).clip(0, 1)[:, None] * (loose - residuals)
    noise = loosened(residuals @ pooled @ residuals.T, rows)
    if len(sums) == 1:
        return _whitened(residuals, noise)[None]
    penalty = GROUP_ROWS * len(pooled) * pooled[width:, width:] / rows + ridge
    found, imagined = [], GROUP_NOISE_ROWS * width
    for group in sums:
        own = _corrected(residuals, group, penalty)
        covariance = (own @ group @ own.T + imagined * noise) / (
            group[constant, constant] + imagined
        )
        found.append(_whitened(own, covariance))
    return np.stack(found)


def _own_past(sums: Floats, width: int, depth: int) -> Floats:
    """Return the weights of the terms in what is left once each slot is regressed on its own lags.

    The features are taken out first. The slots' errors are correlated, so their regressions are
    solved together (Zellner's seemingly unrelated regressions).
    """
    size = (depth + 1) * width
    ridge = np.diag([1e-6] + [FEATURE_ROWS] * (len(sums) - size - 1))
    on_features = np.linalg.solve(sums[size:, size:] + ridge, sums[size:, :size])
    left, rows = sums[:size, :size] - sums[:size, size:] @ on_features, max(sums[size, size], 1)
    weights, precision = np.eye(width, size), np.eye(width)
    for _ in range(3 if depth else 0):
        system = np.tile(precision, (depth, depth)) * left[width:, width:]
        pull = (np.tile(precision, (depth, 1)) * left[width:, :width]).sum(1)
        slopes = np.linalg.solve(system + OWN_ROWS * np.eye(len(pull)), pull)
        weights[:, width:] = -np.tile(np.eye(width), depth) * slopes
        precision[:] = np.linalg.inv(loosened(weights @ left @ weights.T, rows))
    return np.hstack([weights, -weights @ on_features.T])


def _squares(residuals: Floats, sums: Floats) -> Floats:
    return (residuals @ sums * residuals).sum(1) + LEAST_VARIANCE


def _corrected(residuals: Floats, sums: Floats, penalty: Floats) -> Floats:
    """Return the residuals' weights after a ridge regression on all but the step's own slots."""
    width = len(residuals)
    factor = cho_factor(sums[width:, width:] + penalty, check_finite=False)
    change = cho_solve(factor, sums[width:] @ residuals.T, check_finite=False)
    return residuals - np.hstack([np.zeros((width, width)), change.T])


def loosened(sums: Floats, count: float, like: Floats | None = None) -> Floats:
    """Return the covariance of so many vectors, with its correlations pulled toward none.

    With other sums of products as `like`, they are pulled toward the correlations of those.
    """
    identity = np.eye(len(sums))
    like = identity if like is None else like
    imagined = UNRELATED_ROWS * len(sums)
    scales = np.sqrt(abs(sums.diagonal()) / count / like.diagonal())
    pulled = (sums + imagined * like * np.outer(scales, scales)) / (count + imagined)
    return pulled + LEAST_VARIANCE * identity


def _whitened(residuals: Floats, covariance: Floats) -> NDArray[Any]:
    factor = np.linalg.cholesky(covariance)
    return solve_triangular(factor, residuals, lower=True, check_finite=False)
