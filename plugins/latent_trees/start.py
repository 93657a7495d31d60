"""The scores that learning starts from."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

import harness

from .geometry import OUTSIDE, Geometry

WINDOWS = 20_000
SHARPNESS = 5.0  # nats between a cluster's own shade and its opposite
JITTER = 0.02  # lets there be more clusters than distinct windows

Scores = list[NDArray[np.float32]]


def random_scores(geometry: Geometry, rng: np.random.Generator) -> Scores:
    """Random scores for each layer, and then those of a uniform prior."""
    layers = [rng.standard_normal(layer.weight_shape, np.float32) for layer in geometry.layers]
    return [*layers, np.zeros(geometry.layers[-1].states, np.float32)]


def clustered_scores(geometry: Geometry, train: harness.Images, rng: np.random.Generator) -> Scores:
    """As `random_scores`, but each state of the lowest layer starts as a cluster of windows.

    A tree treats levels as unordered. Started at random, its states mix shades that are far apart,
    and even with two levels they take longer to form.
    """
    layer, scores = geometry.layers[0], random_scores(geometry, rng)
    image = rng.integers(len(train), size=(WINDOWS, 1))
    pixel = layer.children[rng.integers(len(layer.children), size=WINDOWS)]
    values, observed = (
        a.reshape(len(train), -1)[image, pixel] for a in (train.values, train.observed)
    )
    observed &= pixel != OUTSIDE
    some = observed.any(1)
    if some.sum() < layer.states:
        return scores
    shades, observed = values[some] / (train.levels - 1), observed[some]
    windows = np.where(observed, shades, shades.mean(1, keepdims=True, where=observed))
    with warnings.catch_warnings(action="ignore"):  # a cluster may end up empty, and stays put
        centres, _ = kmeans2(rng.normal(windows, JITTER), layer.states, minit="++", seed=rng)
    distances = abs(centres.T[..., None] - np.linspace(0, 1, train.levels))
    return [np.ascontiguousarray(-SHARPNESS * distances, np.float32), *scores[1:]]
