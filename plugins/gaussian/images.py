"""`gaussian` for images: one multivariate Gaussian over all pixels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.linalg import cho_solve, cholesky, solve_triangular

import harness

from ..shared.pixels import BLOCK, flat, pixel_means

MOST_PIXELS = 8192  # half a gigabyte for each matrix
NOISE_RIDGE = 8
MOST_KEPT = 2**24  # entries of the factors that are kept for the next call

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Conditional:
    """The distribution of the hidden pixels in images that have the same mask."""

    place: tuple[NDArray[np.intp], ...]  # picks (image, hidden pixel) out of (image, pixel)
    means: Floats  # (image, hidden pixel)
    root: Floats  # upper triangular; root.T @ root is the precision


class ImageGaussian(harness.Model):
    """One Gaussian over all pixels or columns, conditioned exactly on those observed."""

    ridge: Annotated[
        float,
        Meta(ge=1e-06, description="The least that is added to each eigenvalue of the covariance."),
    ] = 0.003

    handles = (harness.Images,)
    mean: Floats  # (pixel,)
    precision: Floats  # (pixel, pixel)
    _roots: dict[bytes, Floats]  # by the hidden pixels: holes recur, in a chunk and between them

    def accept(self, train: harness.Images) -> None:
        if (pixels := train.values[0].size) > MOST_PIXELS:
            raise harness.UsageError(
                f"A full covariance is limited to {MOST_PIXELS:,} values per image, and these "
                f"have {pixels:,}. Use smaller images."
            )

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        self.mean, self._roots = pixel_means(train), {}
        covariance = pairwise_covariance(train, self.mean, ctx)
        # This is one step, but it gets a progress bar: the largest images take a minute.
        ((variances, axes),) = map(np.linalg.eigh, ctx.progress([covariance], "eigenvectors"))
        # Each entry comes from other images, so the estimate can have negative variances.
        # They measure its noise, which few images or scattered holes make far larger than `ridge`.
        noise = -NOISE_RIDGE * variances.clip(max=0).mean()
        self.precision = axes / (variances.clip(0) + max(self.ridge, noise)) @ axes.T

    def predict(self, images: harness.Images, ctx: harness.Context) -> Floats:
        filled = flat(images.scaled()).astype(np.float64)
        for conditional in self._conditionals(images):
            filled[conditional.place] = conditional.means
        return filled.clip(0, 1).reshape(images.values.shape)

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[Any]:
        filled = flat(images.scaled())[None].repeat(draws, 0)  # (draw, image, pixel)
        noise = ctx.rng.standard_normal(filled.shape)
        for conditional in self._conditionals(images):
            rows, hidden = conditional.place
            white = noise[:, rows, hidden]
            shaped = solve_triangular(
                conditional.root, white.reshape(-1, white.shape[-1]).T, check_finite=False
            )
            filled[:, rows, hidden] = conditional.means + shaped.T.reshape(white.shape)
        levels = np.rint(filled.clip(0, 1) * (images.levels - 1)).astype(np.uint8)
        return levels.reshape(draws, *images.values.shape)

    def save(self, folder: Path) -> None:
        state = {"mean": self.mean, "precision": self.precision}
        save_file(state, Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        state = load_file(Path(folder, "model.safetensors"))
        self.mean, self.precision, self._roots = state["mean"], state["precision"], {}

    def _conditionals(self, images: harness.Images) -> Iterator[Conditional]:
        """Yield the distribution of the hidden pixels for each distinct mask.

        It works from the precision, so that only a matrix the size of the hole is factorised.
        """
        observed = flat(images.observed)
        pull = ((flat(images.scaled()) - self.mean) * observed) @ self.precision
        by_mask = defaultdict(list)
        for row in np.flatnonzero(~observed.all(1)):
            by_mask[observed[row].tobytes()].append(row)
        for rows in by_mask.values():
            hidden = np.flatnonzero(~observed[rows[0]])
            place = np.ix_(rows, hidden)
            root = self._root(hidden)
            shift = cho_solve((root, False), pull[place].T, check_finite=False).T
            yield Conditional(place, self.mean[hidden] - shift, root)

    def _root(self, hidden: NDArray[np.intp]) -> Floats:
        if (key := hidden.tobytes()) not in self._roots:
            if sum(root.size for root in self._roots.values()) > MOST_KEPT:
                self._roots.clear()
            block = self.precision[hidden].take(hidden, 1)
            self._roots[key] = cholesky(block.T, overwrite_a=True, check_finite=False)
        return self._roots[key]


def pairwise_covariance(images: harness.Images, mean: Floats, ctx: harness.Context) -> Floats:
    """Return each pair of pixels' covariance over the images that show both, or 0 if none does."""
    products, counts = np.zeros((2, len(mean), len(mean)))
    for start in ctx.progress(range(0, len(images), BLOCK), "covariances"):
        block = images[start : start + BLOCK]
        observed = flat(block.observed).astype(np.float32)
        centred = (flat(block.scaled()) - mean.astype(np.float32)) * observed
        products += centred.T @ centred
        counts += observed.T @ observed
    return products / counts.clip(1)
