"""Nearest neighbours among incomplete images."""

from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

import harness

from .tables import blocks, flat, pixel_means


class NearestNeighbours(harness.Model):
    """Each hidden pixel is its mean over the nearest training images that show it."""

    neighbours: Annotated[
        int, Meta(ge=1, description="Training images that are averaged for a pixel.")
    ] = 20

    train: harness.Images
    means: NDArray[np.float64]  # (pixel,), for pixels that no neighbour shows

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        self.train, self.means = train, pixel_means(train)

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        filled = flat(images.scaled())
        rows = zip(filled, flat(~images.observed), distances(images, self.train), strict=True)
        for image, hidden, distance in rows:
            image[hidden] = self._average(np.flatnonzero(hidden), distance)
        return filled.reshape(images.values.shape)

    def save(self, folder: Path) -> None:
        state = {name: np.asarray(array) for name, array in vars(self.train).items()}
        save_file(state, Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        state = load_file(Path(folder, "model.safetensors"))
        train = harness.Images(state["values"], state["observed"], state["levels"].item())
        self.fit(train, harness.Context())

    def _average(
        self, pixels: NDArray[np.intp], distance: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """Look at ever more of the nearest images, until each pixel is shown by enough of them."""
        values, observed = flat(self.train.values), flat(self.train.observed)
        totals, counts = np.zeros((2, len(pixels)))
        short = np.arange(len(pixels))
        comparable, reach = np.isfinite(distance).sum(), 0
        while len(short) and reach < comparable:
            reach = min(4 * max(reach, self.neighbours), comparable)
            near = np.flatnonzero(distance <= np.partition(distance, reach - 1)[reach - 1])
            near = near[distance[near].argsort(kind="stable")[:reach]]
            place = np.ix_(near, pixels[short])
            shown = observed[place]
            donors = shown & (shown.cumsum(0) <= self.neighbours)
            totals[short], counts[short] = (values[place] * donors).sum(0), donors.sum(0)
            short = short[counts[short] < self.neighbours]
        averages = totals / counts.clip(1) / (self.train.levels - 1)
        return np.where(counts > 0, averages, self.means[pixels])


def distances(images: harness.Images, train: harness.Images) -> NDArray[np.float32]:
    """(image, training image): mean squared difference over the pixels that both show.

    Infinite where there is no such pixel. Hidden values are 0, so products need no masking.
    """
    useful = flat(images.observed).any(0)

    def columns(batch: harness.Images) -> list[NDArray[np.float32]]:
        arrays = batch.values, batch.observed
        return [flat(array).compress(useful, 1).astype(np.float32) for array in arrays]

    values, observed = columns(images)
    parts = []
    for others, shown in map(columns, blocks(train)):
        squares = values**2 @ shown.T + observed @ (others**2).T - 2 * values @ others.T
        shared = observed @ shown.T
        parts.append(np.where(shared > 0, squares / shared.clip(1), np.inf))
    return np.concatenate(parts, axis=1)
