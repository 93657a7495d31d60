"""`mean` for images."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

import harness


class ImageMean(harness.Model):
    """The floor: each pixel or column follows its own histogram, whatever the others show."""

    handles = (harness.Images,)
    probabilities: NDArray[np.float64]  # (channel, row, column, level)

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        shape = (*train.values.shape[1:], train.levels)
        first_bin = np.arange(0, np.prod(shape), train.levels).reshape(shape[:-1])
        # One imagined image, spread over the levels, keeps unseen ones possible.
        counts = np.full(np.prod(shape), 1 / train.levels)
        for start in range(0, len(train), 1000):
            chunk = train[start : start + 1000]
            counts += np.bincount((first_bin + chunk.values)[chunk.observed], minlength=len(counts))
        counts = counts.reshape(shape)
        self.probabilities = counts / counts.sum(-1, keepdims=True)

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[Any]:
        uniform = ctx.rng.random((draws, *images.values.shape))
        levels = np.zeros(uniform.shape, np.uint8)
        for threshold in np.moveaxis(self.probabilities.cumsum(-1)[..., :-1], -1, 0):
            levels += uniform >= threshold
        return np.where(images.observed, images.values, levels)

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float64]:
        means = self.probabilities @ np.linspace(0, 1, images.levels)
        return np.where(images.observed, images.scaled(), means)

    def log_prob(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float64]:
        terms = np.take_along_axis(np.log(self.probabilities)[None], images.values[..., None], -1)
        return (terms[..., 0] * images.observed).sum((1, 2, 3))

    def save(self, folder: Path) -> None:
        save_file(vars(self), Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        vars(self).update(load_file(Path(folder, "model.safetensors")))
