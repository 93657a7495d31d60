"""A network that turns noise into a completion, trained on a proper score.

After Pacchiardi, Adewoyin, Dueben and Dutta, "Probabilistic Forecasting with Generative Networks
via Scoring Rule Minimization", with second holes in place of complete targets.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

import harness

from ..shared.neural.holes import for_training, rarities
from ..shared.neural.muon import with_adam
from ..shared.neural.storage import restore, store
from ..shared.neural.training import (
    BatchSize,
    Epochs,
    MuonRate,
    Width,
    check_values,
    passes,
    per_pass,
    scheduled_batches,
    tensors,
)
from .generator import Generator

IMAGES_SEEN, MOST_EPOCHS = 170_000, 20
MOMENTUM, WEIGHT_DECAY = 0.85, 0.05
LOCAL_SHARE = 0.5  # of the distance that the score is built on
MEAN_WEIGHT = 3  # of the mean's squared error
MOST_HELD_OUT = 2000
CALIBRATED_SHARE = 0.1  # of the pixels, where they are scattered: the rest stay as in a test
REACHES = np.geomspace(0.6, 2, 15)
LEAK = 0.05  # the slope of a draw beyond black and white, in training


class OnePass(harness.Model):
    """A network that turns noise into a completion in one pass. Its colour draws are clean."""

    width: Width = 32
    epochs: Epochs = None
    batch_size: BatchSize = 64
    learning_rate: MuonRate = 0.012

    network: Generator

    def accept(self, train: harness.Images) -> None:
        check_values(train)

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        channels, rows, columns = train.values.shape[1:]
        network = Generator(channels, rows, columns, train.levels, self.width).to(ctx.device)
        self.network, holes = network, for_training(train, ctx)
        optimisers = with_adam(
            network, network.matrices(), self.learning_rate, MOMENTUM, WEIGHT_DECAY
        )
        epochs = self.epochs or min(math.ceil(IMAGES_SEEN / len(train)), MOST_EPOCHS)
        size = max(min(self.batch_size, len(train) // 16), 1)  # small sets need their steps too
        held, rest = np.split(
            ctx.rng.permutation(len(train)), [min(len(train) // 20, MOST_HELD_OUT)]
        )
        rarity = rarities(train)
        weights = torch.from_numpy(rarity).to(ctx.device)
        for batch in scheduled_batches(optimisers, len(rest), epochs, size, ctx):
            images = train[rest[batch]]
            shades, known = tensors(images, ctx.device)
            shown = torch.tensor(images.observed & holes(images, ctx.rng), device=ctx.device)
            mean, features = network(shades, shown)
            draws = mean + network.details(features, self._noise(2, len(images), ctx))
            network.zero_grad()
            (loss := _loss(mean, draws, shades, (known & ~shown) * weights)).backward()
            ctx.log(loss=loss)
            for optimiser in optimisers:
                optimiser.step()
        if len(held):
            unseen = train[np.resize(held, min(8 * len(held), 3 * MOST_HELD_OUT))]
            self._calibrate(unseen, for_training(train, ctx, CALIBRATED_SHARE), rarity, ctx)

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        means = torch.cat([mean for mean, _ in self._answers(images, 0, ctx)])
        return np.where(images.observed, images.scaled(), means.clamp(0, 1).numpy())

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[np.uint8]:
        levels = [images.as_draw(drawn.numpy()) for _, drawn in self._answers(images, draws, ctx)]
        return np.where(images.observed, images.values, np.concatenate(levels, 1))

    def save(self, folder: Path) -> None:
        store(self.network, folder)

    def load(self, folder: Path) -> None:
        self.network = restore(Generator, folder)

    def _calibrate(
        self,
        unseen: harness.Images,
        holes: harness.Corruption,
        rarity: NDArray[np.float32],
        ctx: harness.Context,
    ) -> None:
        """Scale the draws so that two are as far from each other as from the truth."""
        shown = unseen.keep(holes(unseen, ctx.rng))
        means, draws = zip(*self._answers(shown, 2, ctx), strict=True)
        wanted = unseen.observed & ~shown.observed
        mean, drawn = (
            torch.cat(means).numpy()[wanted],
            torch.cat(draws, 1).numpy()[:, wanted],
        )
        scaled = ((mean + reach * (drawn - mean)).clip(0, 1) for reach in REACHES)
        truth, weights = unseen.scaled()[wanted], (wanted * rarity)[wanted]
        excess = [
            (np.square(a - b) - np.square([a, b] - truth).mean(0)) @ weights for a, b in scaled
        ]
        if wanted.any():
            self.network.reach.fill_(float(np.interp(0, np.maximum.accumulate(excess), REACHES)))

    @torch.no_grad()
    def _answers(
        self, images: harness.Images, draws: int, ctx: harness.Context
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield the mean and the draws of a few images at a time, unclipped and on the CPU."""
        network = self.network.to(ctx.device)
        for shades, shown in passes(images, ctx):
            mean, features = network(shades, shown)
            drawn, step = torch.empty(draws, *shades.shape), per_pass(shades.numel(), ctx.device)
            for first in range(0, draws, step):
                noise = self._noise(min(step, draws - first), len(shades), ctx)
                drawn[first : first + step] = (mean + network.details(features, noise)).cpu()
            yield mean.cpu(), drawn

    def _noise(self, draws: int, images: int, ctx: harness.Context) -> Tensor:
        noise = ctx.rng.standard_normal((draws, images, self.network.noise_size()), np.float32)
        return torch.from_numpy(noise).to(ctx.device)


def _loss(mean: Tensor, draws: Tensor, truth: Tensor, wanted: Tensor) -> Tensor:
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
    return (energy + MEAN_WEIGHT * ((mean - truth).square() * wanted).sum()) / counts.sum().clamp(1)


def _windows(maps: Tensor) -> Tensor:
    """Return the sum over the 3x3 window around each pixel."""
    padded = functional.pad(maps, (1, 1, 1, 1))
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
