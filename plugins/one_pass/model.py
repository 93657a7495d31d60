"""`one-pass`: a network that turns noise into a completion, and learns from second holes."""

import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

import harness

from ..shared.neural.blender import Blender
from ..shared.neural.drawer import Drawer
from ..shared.neural.holes import Lessons
from ..shared.neural.muon import with_adam
from ..shared.neural.storage import holds, restore, store
from ..shared.neural.training import (
    BatchSize,
    Epochs,
    MuonRate,
    Width,
    check_values,
    scheduled_batches,
    tensors,
)
from .generator import Generator

IMAGES_SEEN, MOST_EPOCHS = 170_000, 20
MOMENTUM, WEIGHT_DECAY = 0.85, 0.05
MOST_HELD_OUT = 2000
FEWEST_STEPS = 16  # of an epoch


class OnePass(harness.Model):
    """A network that turns noise into a completion in one pass. Its colour draws are clean."""

    width: Width = 32
    epochs: Epochs = None
    batch_size: BatchSize = 64
    learning_rate: MuonRate = 0.012

    network: Drawer

    def accept(self, train: harness.Images) -> None:
        check_values(train)

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        lessons, (channels, rows, columns) = Lessons.of(train, ctx), train.values.shape[1:]
        cls = Blender if lessons.photographs else Generator
        self.network = network = cls(channels, rows, columns, train.levels, self.width)
        optimisers = with_adam(
            network.to(ctx.device), network.matrices(), self.learning_rate, MOMENTUM, WEIGHT_DECAY
        )
        epochs = self.epochs or min(math.ceil(IMAGES_SEEN / len(train)), MOST_EPOCHS)
        order = ctx.rng.permutation(len(train))
        # A held-out twentieth of photographs would leave the spread to its few busiest tiles.
        held = 0 if lessons.photographs else min(len(train) // 20, MOST_HELD_OUT)
        judged, taught = order if lessons.photographs else order[:held], order[held:]
        size = lessons.batch_size(len(train), self.batch_size, FEWEST_STEPS)
        for batch in scheduled_batches(optimisers, len(taught), epochs, size, ctx):
            images, kept, weights = lessons.cut(train[taught[batch]], ctx.rng)
            shades, known = tensors(images, ctx.device)
            shown = known & torch.tensor(kept, device=ctx.device)
            wanted = (known & ~shown) * torch.from_numpy(weights).to(ctx.device)
            network.zero_grad()
            (loss := network.loss(shades, shown, wanted, ctx.rng)).backward()
            ctx.log(loss=loss)
            for optimiser in optimisers:
                optimiser.step()
        network.calibrate(train, judged, lessons.rarity, ctx)

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        return self.network.predict(images, ctx)

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[np.uint8]:
        levels = [images.as_draw(drawn) for _, drawn in self.network.answers(images, draws, ctx)]
        return np.where(images.observed, images.values, np.concatenate(levels, 1))

    def save(self, folder: Path) -> None:
        store(self.network, folder)

    def load(self, folder: Path) -> None:
        self.network = restore(Blender if holds(folder, Blender) else Generator, folder)
