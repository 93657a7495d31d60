"""A mixture of Gaussians over small tiles, with one for each contrast and direction of edges.

As in Yu, Sapiro and Mallat, "Solving Inverse Problems with Piecewise Linear Estimators".
"""

import functools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs
from scipy.special import softmax

import harness

from ..shared.pixels import flat
from . import windows
from .images import Floats, ImageGaussian

MOST_VALUES = 1024  # of a Gaussian. A larger image is taken in windows.
LONGEST_SIDE, MOST_CHANNELS = 256, 64
MOST_EXAMPLES = 60_000
CONTRASTS = 0.15, 0.3, 0.6, 0.85  # quantiles. Images below the second are flat, with no direction.
PRIOR_EXAMPLES = 100  # imagined for each class, like the average image but for their contrast
RIDGE = 1e-5
CANDIDATES = 4  # classes that are conditioned exactly on an image
VALUES_PER_NAT = 25  # real pixels repeat each other's evidence, so the weights are tempered


class Mixture(harness.Model):
    """Gaussians for each contrast and direction of edges. Quick, and made for a picture's tiles."""

    directions: Annotated[int, Meta(ge=1, le=32, description="Of edges, for each contrast.")] = 8

    mean: Floats  # (value,)
    precisions: Floats  # (class, value, value). The first is that of all images together.
    offsets: Floats  # (class,): the log of each one's share and of its normalising constant

    def accept(self, train: harness.Images) -> None:
        channels, rows, columns = train.values.shape[1:]
        if train.values[0].size <= MOST_VALUES:
            return
        if max(rows, columns) > LONGEST_SIDE:
            raise harness.UsageError(
                f"It takes images of up to {LONGEST_SIDE} pixels a side, and these are "
                f"{rows}x{columns}. Give --tile 12."
            )
        if channels > MOST_CHANNELS:
            raise harness.UsageError(
                f"It takes up to {MOST_CHANNELS} channels, and these images have {channels}."
            )

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        if size := _window_size(train):
            train = windows.sampled(train, size, MOST_EXAMPLES, ctx.rng)
        shades = _complete(train[ctx.rng.permutation(len(train))[:MOST_EXAMPLES]], ctx)
        self.mean = flat(shades).mean(0, float)
        centred = shades - self.mean.reshape(shades.shape[1:]).astype(np.float32)
        # An image's overall colour says little about its class, so all classes share that part.
        colours, pixels = centred.mean((2, 3)), shades[0, 0].size
        shared = np.kron(colours.T @ colours / len(colours), np.ones((pixels, pixels)))
        rows, classes = flat(centred - colours[..., None, None]), _classes(shades, self.directions)
        groups = [rows, *(rows[classes == one] for one in np.unique(classes))]
        scatters = np.array([group.T @ group for group in groups], float)
        counts, traces = np.array(list(map(len, groups))), scatters.trace(0, 1, 2).clip(1e-12)
        priors = PRIOR_EXAMPLES * (traces / counts / traces[0])[:, None, None] * scatters[0]
        covariances = (scatters + priors) / (counts + PRIOR_EXAMPLES)[:, None, None] + shared
        self.precisions = np.linalg.inv(covariances + RIDGE * np.eye(len(shared)))
        self.offsets = np.log(counts) + np.linalg.slogdet(self.precisions)[1] / 2

    def predict(self, images: harness.Images, ctx: harness.Context) -> Floats:
        if size := _window_size(images):
            return windows.filled(images, size, self._means)
        return self._means(images.scaled(), images.observed)

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[np.uint8]:
        if not (size := _window_size(images)):
            return images.as_draw(self._draws(images.scaled(), images.observed, draws, ctx.rng))

        def draw(shades: NDArray[Any], observed: harness.Mask) -> NDArray[Any]:
            return self._draws(shades, observed, 1, ctx.rng)[0]

        # An image's draws are side by side, since they share their holes and so their factors.
        drawn = windows.filled(images[np.arange(len(images)).repeat(draws)], size, draw)
        return images.as_draw(drawn.reshape(-1, draws, *drawn.shape[1:]).swapaxes(0, 1))

    def save(self, folder: Path) -> None:
        state = {"mean": self.mean, "precisions": self.precisions, "offsets": self.offsets}
        save_file(state, Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        vars(self).update(load_file(Path(folder, "model.safetensors")))

    def _means(self, shades: NDArray[Any], observed: harness.Mask) -> Floats:
        filled = flat(shades).astype(float)
        for image, hidden, weights, means, _ in self._posteriors(flat(shades), flat(observed)):
            filled[image, hidden] = weights @ means
        return filled.clip(0, 1).reshape(shades.shape)

    def _draws(
        self, shades: NDArray[Any], observed: harness.Mask, draws: int, rng: np.random.Generator
    ) -> NDArray[Any]:
        filled = flat(shades)[None].repeat(draws, 0)
        noise, uniform = rng.standard_normal(filled.shape), rng.random(filled.shape[:2])
        for image, hidden, weights, means, roots in self._posteriors(flat(shades), flat(observed)):
            for draw, chosen in enumerate(weights.cumsum()[:-1].searchsorted(uniform[:, image])):
                shaped = dtrtrs(roots[chosen], noise[draw, image, hidden], lower=True, trans=1)[0]
                filled[draw, image, hidden] = means[chosen] + shaped
        return filled.clip(0, 1).reshape(draws, *shades.shape)

    def _posteriors(
        self, shades: NDArray[Any], observed: harness.Mask
    ) -> Iterator[tuple[int, Any, Floats, Floats, Any]]:
        """Yield each image with a hole, its hidden places, and some weights, means and roots.

        Those belong to the classes that fit best once the Gaussian of all images fills the hole.
        """

        @functools.lru_cache(len(self.precisions))  # images in a row often have the same hole
        def factored(number: int, hole: bytes) -> Any:
            hidden = np.frombuffer(hole, np.intp)
            block = self.precisions[number].take(hidden, 0).take(hidden, 1)
            return dpotrf(block.T, lower=True, clean=False, overwrite_a=True)[0]

        def solved(number: int, hidden: NDArray[np.intp], pull: Floats) -> tuple[Any, Floats]:
            """Return the Cholesky root of a class's precision in the hole, and solve for `pull`."""
            root = factored(int(number), hidden.tobytes())
            return root, dpotrs(root, pull, lower=True)[0]

        filled = (shades - self.mean) * observed
        holes = {
            int(row): np.flatnonzero(~observed[row]) for row in np.flatnonzero(~observed.all(1))
        }
        first = filled @ self.precisions[0]
        for row, hidden in holes.items():
            filled[row, hidden] -= solved(0, hidden, first[row, hidden])[1]
        pulls = filled @ self.precisions[1:]  # (class, image, value)
        fits = self.offsets[1:, None] - np.einsum("civ,iv->ci", pulls, filled) / 2
        for row, hidden in holes.items():
            best = np.argsort(-fits[:, row])[:CANDIDATES]
            own = pulls[best, row][:, hidden]
            roots, shifts = zip(*map(solved, best + 1, [hidden] * len(best), own), strict=True)
            volumes = np.log([root.diagonal() for root in roots]).sum(1)
            evidence = fits[best, row] + (own * shifts).sum(1) / 2 - volumes
            weights = softmax(evidence / max(observed[row].sum() / VALUES_PER_NAT, 1))
            yield row, hidden, weights, self.mean[hidden] + filled[row, hidden] - shifts, roots


def _window_size(images: harness.Images) -> tuple[int, int] | None:
    """Return the rows and columns of a window, or None if the images are taken whole."""
    channels, rows, columns = images.values.shape[1:]
    if channels * rows * columns <= MOST_VALUES:
        return None
    side = math.isqrt(MOST_VALUES // channels)
    return min(side, rows), min(side, columns)


def _complete(train: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
    """Return the complete images or, if those are few, images that one Gaussian has completed."""
    if 4 * (whole := flat(train.observed).all(1)).sum() >= len(train):
        return train[whole].scaled()
    (gaussian := ImageGaussian()).fit(train, ctx)  # type: ignore[call-arg]
    some = train[: MOST_EXAMPLES // 6]
    return some.holding(gaussian.sample(some, 1, ctx)[0]).scaled()


def _classes(shades: NDArray[np.float32], directions: int) -> NDArray[np.intp]:
    """Return each image's class, from its contrast and the main direction of its edges."""
    grey = shades.mean(1)
    slopes = np.diff(grey, axis=2)[:, 1:] + 1j * np.diff(grey, axis=1)[:, :, 1:]
    strength = np.square(abs(slopes)).sum((1, 2))
    contrast = np.quantile(strength, CONTRASTS).searchsorted(strength)
    # Squaring a slope doubles its angle, so that opposite ones agree.
    turns = np.angle(np.square(slopes).sum((1, 2))) / (2 * np.pi)
    return contrast * directions + (contrast > 1) * (
        np.rint(turns * directions).astype(int) % directions
    )
