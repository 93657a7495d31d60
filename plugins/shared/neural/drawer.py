"""Networks that turn noise into a completion, and the proper score that trains them.

After Pacchiardi, Adewoyin, Dueben and Dutta, "Probabilistic Forecasting with Generative Networks
via Scoring Rule Minimization". Shades and masks are (image, channel, row, column).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

import harness

from .backbone import Backbone
from .holes import for_training
from .training import passes, per_pass

LOCAL_SHARE = 0.5  # of the distance that the score is built on
LEAK = 0.05  # the slope of a draw beyond black and white, in training
CALIBRATED_SHARE = 0.1  # of the pixels, where they are scattered: the rest stay as in a test
REPEATS, MOST_CALIBRATED = 8, 4000  # holes in an image, and in all
REACHES = np.geomspace(0.3, 2, 20)


class Drawer(Backbone, ABC):
    """A network whose body runs once for an image, and gives the mean. Each draw adds details."""

    reach: Tensor  # scales the details
    mean_weight: ClassVar[float]  # of the mean's squared error, in the loss
    noise_size: int  # random numbers for each draw of an image

    def __init__(
        self, planes: int, channels: int, rows: int, columns: int, levels: int, width: int
    ) -> None:
        super().__init__(planes, channels, rows, columns, levels, width)
        self.register_buffer("reach", torch.ones(()))

    @abstractmethod
    def forward(self, shades: Tensor, shown: Tensor) -> tuple[Tensor, Any]:
        """Return the mean, unclipped, and the features that `details` takes."""

    @abstractmethod
    def details(self, features: Any, noise: Tensor) -> Tensor:
        """Return what each draw adds to the mean. `noise` is normal, by (draw, image, number)."""

    def importance(self, features: Any) -> Tensor | float:
        """Return the weight of each image in the loss."""
        return 1.0

    def draw(self, mean: Tensor, features: Any, draws: int, rng: np.random.Generator) -> Tensor:
        """Return unclipped draws, given what `forward` returned."""
        noise = rng.standard_normal((draws, len(mean), self.noise_size), np.float32)
        return mean + self.reach * self.details(features, torch.from_numpy(noise).to(mean))

    def loss(
        self, truth: Tensor, shown: Tensor, wanted: Tensor, rng: np.random.Generator
    ) -> Tensor:
        """Return the loss of restoring the truth. `wanted` holds each value's weight."""
        mean, features = self(truth * shown, shown)
        draws = self.draw(mean, features, 2, rng)
        return energy_loss(mean, draws, truth, wanted * self.importance(features), self.mean_weight)

    @torch.no_grad()
    def answers(
        self, images: harness.Images, draws: int, ctx: harness.Context
    ) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Yield the mean and the draws of a few images at a time, unclipped."""
        self.to(ctx.device)
        for shades, shown in passes(images, ctx):
            mean, features = self(shades, shown)
            drawn, step = torch.empty(draws, *shades.shape), per_pass(shades.numel(), ctx.device)
            for first in range(0, draws, step):
                count = min(step, draws - first)
                drawn[first : first + count] = self.draw(mean, features, count, ctx.rng).cpu()
            yield mean.cpu().numpy(), drawn.numpy()

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        """Return the images with the mean in their holes."""
        means = np.concatenate([mean for mean, _ in self.answers(images, 0, ctx)])
        return np.where(images.observed, images.scaled(), means.clip(0, 1))

    def calibrate(
        self,
        train: harness.Images,
        rows: NDArray[np.intp],
        rarity: NDArray[np.float32],
        ctx: harness.Context,
    ) -> None:
        """Scale the draws, until in these rows two are as far from each other as from the truth.

        They are judged as levels, since rounding adds much to their distances where those are few.
        """
        holes, excess = for_training(train, ctx, CALIBRATED_SHARE), np.zeros(len(REACHES))
        rows = np.resize(rows, min(REPEATS * len(rows), MOST_CALIBRATED))
        step = per_pass(train.values[0].size, ctx.device)
        for some in (train[rows[at : at + step]] for at in range(0, len(rows), step)):
            shown = some.keep(holes(some, ctx.rng))
            wanted = some.observed & ~shown.observed
            ((means, draws),) = self.answers(shown, 2, ctx)
            mean, details = means[wanted], (draws - means)[:, wanted]
            truth, weights = some.values[wanted], (wanted * rarity)[wanted]
            for number, reach in enumerate(REACHES):
                drawn = some.as_draw(mean + reach * details).astype(float)
                gaps = np.square(drawn[0] - drawn[1]) - np.square(drawn - truth).mean(0)
                excess[number] += gaps @ weights
        if excess.any():
            self.reach.mul_(float(np.interp(0, np.maximum.accumulate(excess), REACHES)))


def energy_loss(
    mean: Tensor, draws: Tensor, truth: Tensor, wanted: Tensor, mean_weight: float
) -> Tensor:
    """Return two draws' energy score, over 3x3 windows and whole holes, plus the mean's error."""
    mean, (first, second) = (torch.lerp(one.clamp(0, 1), one, LEAK) for one in (mean, draws))
    gaps = torch.stack([first - truth, second - truth, first - second], 1)
    squares = (gaps.square() * wanted[:, None]).sum(2)  # (image, pair, row, column)
    counts = wanted.sum(1, keepdim=True)
    # With n values in a set, n times their root mean square is the root of n times their sum.
    local = (_windows(squares) * _windows(counts) + 1e-7).sqrt().sum((0, 2, 3)) / 9
    whole = (squares.sum((2, 3)) * counts.sum((2, 3)) + 1e-7).sqrt().sum(0)
    distances = torch.lerp(whole, local, LOCAL_SHARE)
    energy = (distances[0] + distances[1] - distances[2]) / 2
    return (energy + mean_weight * ((mean - truth).square() * wanted).sum()) / counts.sum().clamp(1)


def _windows(maps: Tensor) -> Tensor:
    """Return the sum over the 3x3 window around each pixel."""
    padded = functional.pad(maps, (1, 1, 1, 1))
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
