"""The floor of every board."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

import harness

from ..shared.fences import tamed
from ..shared.slots import Slots, as_prediction

Data = harness.Images | harness.Table

DONORS = 10_000


class Mean(harness.Model):
    """The floor: each pixel or column follows its own histogram, whatever the others show."""

    handles = (harness.Images, harness.Table)
    probabilities: NDArray[np.float64]  # (channel, row, column, level)
    donors: NDArray[np.float64]  # (donor, column): evenly spaced among a table's sorted values
    typical: NDArray[np.float64]  # (column,)

    def fit(self, train: Data, ctx: harness.Context) -> None:
        if isinstance(train, harness.Table):
            slots = Slots.of(train)
            train = tamed(train, slots.fences)
            counts = train.observed.sum(0)
            values = np.sort(np.where(train.observed | (counts == 0), train.values, np.inf), 0)
            ranks = (np.arange(DONORS)[:, None] + 0.5) / DONORS * counts
            self.donors = np.take_along_axis(values, ranks.astype(int), 0)
            self.typical = slots.decode(slots.average(train))
            return
        shape = (*train.values.shape[1:], train.levels)
        first_bin = np.arange(0, np.prod(shape), train.levels).reshape(shape[:-1])
        # One imagined image, spread over the levels, keeps unseen ones possible.
        counts = np.full(np.prod(shape), 1 / train.levels)
        for start in range(0, len(train), 1000):
            chunk = train[start : start + 1000]
            counts += np.bincount((first_bin + chunk.values)[chunk.observed], minlength=len(counts))
        counts = counts.reshape(shape)
        self.probabilities = counts / counts.sum(-1, keepdims=True)

    def sample(self, images: Data, draws: int, ctx: harness.Context) -> NDArray[Any]:
        uniform = ctx.rng.random((draws, *images.values.shape))
        if isinstance(images, harness.Table):
            chosen = (uniform * DONORS).astype(int), np.arange(len(images.columns))
            return as_prediction(self.donors[chosen], images)
        levels = np.zeros(uniform.shape, np.uint8)
        for threshold in np.moveaxis(self.probabilities.cumsum(-1)[..., :-1], -1, 0):
            levels += uniform >= threshold
        return np.where(images.observed, images.values, levels)

    def predict(self, images: Data, ctx: harness.Context) -> NDArray[np.float64]:
        if isinstance(images, harness.Table):
            return as_prediction(self.typical, images)
        means = self.probabilities @ np.linspace(0, 1, images.levels)
        return np.where(images.observed, images.scaled(), means)

    def log_prob(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float64]:
        terms = np.take_along_axis(np.log(self.probabilities)[None], images.values[..., None], -1)
        return (terms[..., 0] * images.observed).sum((1, 2, 3))

    def save(self, folder: Path) -> None:
        save_file(vars(self), Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        vars(self).update(load_file(Path(folder, "model.safetensors")))
