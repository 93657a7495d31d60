"""`masked-diffusion` for images."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import harness

from .muon import with_adam
from .restorer import Restorer
from .storage import restore, store
from .training import Settings, epochs_for, scheduled_batches, tensors

WIDTH, USUAL_EPOCHS, BATCH, PASSES = 24, 10, 64, 8
RATE, MOMENTUM, WEIGHT_DECAY = 0.015, 0.85, 0.05
WHOLE_HOLES = 0.6  # the share of second holes that stay closed, as a first step meets them
RANKED_WEIGHT = 30  # of the ranked probability score, against the cross-entropy
RAREST = 0.1  # a pixel that is known less often than this gets no further weight
VALUES_PER_PASS = 2**16
MOST_VALUES = 2**16  # per image


@dataclass
class ImageDiffusion:
    network: Restorer

    @staticmethod
    def accept(train: harness.Images) -> None:
        if (values := train.values[0].size) > MOST_VALUES:
            raise harness.UsageError(
                f"It is limited to {MOST_VALUES:,} values per image, and these have {values:,}. "
                "Use smaller images."
            )

    @classmethod
    def fitted(cls, train: harness.Images, given: Settings, ctx: harness.Context) -> Self:
        channels, rows, columns = train.values.shape[1:]
        network = Restorer(channels, rows, columns, train.levels, given.width or WIDTH)
        rate = given.learning_rate or RATE
        optimisers = with_adam(
            network.to(ctx.device), network.matrices(), rate, MOMENTUM, WEIGHT_DECAY
        )
        # A pixel is asked for when it is missing, and can be learned only when it is not.
        weights = torch.from_numpy(1 / train.observed.mean(0).clip(RAREST)).float().to(ctx.device)
        # Where there are real holes they are borrowed, so the network cannot tell the two apart.
        holes = harness.second_holes(train, ctx.corruption if train.observed.all() else None)
        epochs = given.epochs or epochs_for(len(train), USUAL_EPOCHS)
        size = max(
            min(given.batch_size or BATCH, len(train) // 8), 1
        )  # small sets need their steps too
        for batch in scheduled_batches(optimisers, len(train), epochs, size, ctx):
            images = train[batch]
            shades, known = tensors(images, ctx.device)
            shown = torch.from_numpy(_shown(images, holes, ctx.rng)).to(ctx.device)
            if not (wanted := known & ~shown).any():
                continue
            truth = (shades[wanted] * (train.levels - 1)).round().long()
            losses = _losses(network(shades, shown, wanted), truth)
            network.zero_grad()
            (loss := (losses * weights.expand_as(shades)[wanted]).mean()).backward()
            ctx.log(loss=loss)
            for optimiser in optimisers:
                optimiser.step()
        return cls(network)

    @torch.no_grad()
    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        network, greys = self.network.to(ctx.device), torch.linspace(0, 1, images.levels)
        means = []
        for shades, shown in _passes(images, ctx):
            shades[~shown] = network(shades, shown, ~shown).softmax(-1) @ greys.to(shades)
            means.append(shades.clamp(0, 1).cpu())
        return torch.cat(means).numpy()

    @torch.no_grad()
    def sample(
        self, images: harness.Images, draws: int, steps: int | None, ctx: harness.Context
    ) -> NDArray[np.uint8]:
        self.network.to(ctx.device)
        drawn = [
            self._unmask(shades, shown, images.levels, steps or PASSES, ctx.rng).cpu()
            for _ in range(draws)
            for shades, shown in _passes(images, ctx)
        ]
        levels = (torch.cat(drawn) * (images.levels - 1)).round().byte()
        return levels.view(draws, *images.values.shape).numpy()

    def save(self, folder: Path) -> None:
        store(self.network, folder)

    @classmethod
    def loaded(cls, folder: Path) -> Self:
        return cls(restore(Restorer, folder))

    def _unmask(
        self, shades: Tensor, shown: Tensor, levels: int, steps: int, rng: np.random.Generator
    ) -> Tensor:
        """Each hidden value is drawn at a random time of its own, given those before it.

        Values that fall in one step are drawn independently. The first few settle what the image
        shows, so the steps start short.
        """
        times, uniform = torch.from_numpy(rng.random((2, *shades.shape), np.float32)).to(shades)
        for start, end in pairwise(np.linspace(0, 1, steps + 1) ** 2):
            due = ~shown & (start <= times) & (times < end)
            thresholds = self.network(shades, shown, due).softmax(-1).cumsum(-1)[:, :-1]
            shades[due] = (thresholds <= uniform[due][:, None]).sum(-1) / (levels - 1)
            shown = shown | due
        return shades


def _shown(
    images: harness.Images, holes: harness.Corruption, rng: np.random.Generator
) -> harness.Mask:
    """The pixels that stay. Some second holes are partly open, as later steps meet them."""
    count = len(images)
    opened = rng.random((count, 1, 1, 1)) ** 2 * (rng.random((count, 1, 1, 1)) > WHOLE_HOLES)
    return images.observed & (holes(images, rng) | (rng.random(images.values.shape) < opened))


def _losses(logits: Tensor, truth: Tensor) -> Tensor:
    """Two proper scores. Only the ranked one sees how far off a wrong level is."""
    log_probabilities = logits.log_softmax(-1)
    below = truth[:, None] <= torch.arange(logits.shape[1] - 1, device=truth.device)
    ranked = (log_probabilities.exp().cumsum(-1)[:, :-1] - below.to(logits)).square().mean(-1)
    return ranked - log_probabilities.gather(1, truth[:, None])[:, 0] / RANKED_WEIGHT


def _passes(images: harness.Images, ctx: harness.Context) -> Iterator[tuple[Tensor, Tensor]]:
    """The images as tensors, in parts whose feature maps stay in the processor's cache."""
    step = len(images) if ctx.device != "cpu" else max(VALUES_PER_PASS // images.values[0].size, 1)
    return (tensors(images[at : at + step], ctx.device) for at in range(0, len(images), step))
