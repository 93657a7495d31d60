"""The fixed classifier that looks at a model's draws. No model ever meets it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

import harness

from ..image_chunks import Floats

FEATURES = 64
STEPS = 1000
BATCH = 200


@dataclass(frozen=True)
class Judge:
    """A classifier. Its methods take (..., channel, row, column) in [0, 1]."""

    network: MLPClassifier

    @classmethod
    def train(cls, examples: harness.Split) -> Self:
        """Train it in double precision, so that rounding does not give each machine another."""
        assert examples.labels is not None
        network = MLPClassifier(
            (FEATURES,), learning_rate_init=0.003, shuffle=False, random_state=0
        )
        classes = np.unique(examples.labels)
        for rows in np.random.default_rng(0).integers(len(examples), size=(STEPS, BATCH)):
            batch = examples[rows]
            network.partial_fit(_table(batch.images.scaled()), batch.labels, classes=classes)
        return cls(network)

    def classify(self, images: Floats) -> NDArray[np.generic]:
        return self.network.predict(_table(images)).reshape(images.shape[:-3])

    def features(self, images: Floats) -> Floats:
        """(..., feature): the hidden layer."""
        inputs = _table(images) @ self.network.coefs_[0] + self.network.intercepts_[0]
        return inputs.clip(0).reshape(*images.shape[:-3], FEATURES)


def _table(images: Floats) -> Floats:
    return images.reshape(-1, math.prod(images.shape[-3:])).astype(np.float64)
