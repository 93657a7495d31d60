"""The columns of a varying-observation board."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

import harness

from ..image_chunks import Floats

BY_SIDE = {
    "patch": harness.Metric(
        "Energy score of 3x3 windows and of all hidden pixels, averaged over the sizes. Proper."
    ),
    "energy": harness.Metric("Energy score of the hidden pixels, averaged over the sizes. Proper."),
    "mse_mean": harness.Metric("Squared error of the model's mean, over the sizes."),
    "accuracy": harness.Metric(
        "Share of completions that a fixed classifier gives the true class, over the sizes.",
        direction="higher",
    ),
    "diversity": harness.Metric(
        "Distance between two draws, over the sizes. Noise raises it too: read it with the rest.",
        direction="higher",
    ),
}
COVERAGE = harness.Metric(
    "With nothing observed, the overlap of the classes drawn with the real ones. 1 is full.",
    direction="higher",
)
FRECHET = harness.Metric(
    "With nothing observed, the Frechet distance to real images in the classifier's features."
)


def coverage(drawn: NDArray[np.generic], real: NDArray[np.generic]) -> harness.Score:
    """One less the total variation between class shares. `drawn` is (image, draw)."""
    classes, counts = np.unique(real, return_counts=True)
    shares = (drawn[..., None] == classes).mean(1)  # (image, class)
    return COVERAGE.pooled(lambda part: np.minimum(part.mean(0), counts / len(real)).sum(), shares)


def frechet(drawn: Floats, real: Floats) -> harness.Score:
    """The distance of `drawn` (image, draw, feature) from `real` (image, feature)."""
    mean, covariance = _moments(real)
    variances, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(variances.clip(0))
    return FRECHET.pooled(partial(_squared_distance, real_mean=mean, real_root=root), drawn)


def _squared_distance(features: Floats, real_mean: Floats, real_root: Floats) -> float:
    """Frechet's distance of two Gaussians, by symmetric eigenproblems, which bear a rank of 0."""
    mean, covariance = _moments(features)
    overlap = np.sqrt(np.linalg.eigvalsh(real_root.T @ covariance @ real_root).clip(0)).sum()
    traces = covariance.trace() + np.square(real_root).sum()
    return float(np.square(mean - real_mean).sum() + traces - 2 * overlap)


def _moments(features: Floats) -> tuple[Floats, Floats]:
    rows = features.reshape(-1, features.shape[-1])
    return rows.mean(0), np.cov(rows, rowvar=False)
