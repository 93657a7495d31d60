"""The U-Net of Kaltwang et al., section 4."""

import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

import harness

from ..shared.neural.storage import Sized, restore, store
from ..shared.neural.training import (
    BatchSize,
    Epochs,
    PeakRate,
    epochs_for,
    passes,
    scheduled_batches,
    tensors,
)

USUAL_EPOCHS = 2
LARGEST_SIDE = 128  # the two root layers then hold 120 million weights


class Network(Sized):
    """A U-Net whose way down has the Dense Latent Tree's kernels, strides and widths."""

    def __init__(self, channels: int, rows: int, columns: int) -> None:
        super().__init__(channels, rows, columns)
        # Two strided layers turn a side of 4 k + 8 into k. Other sizes are padded up to one.
        top = [max(math.ceil((side - 8) / 4), 1) for side in (rows, columns)]
        self.padding = (0, 4 * top[1] + 8 - columns, 0, 4 * top[0] + 8 - rows)
        self.down_to_edges = nn.Conv2d(2 * channels, 32, 4, stride=2)
        self.down_to_parts = nn.Conv2d(32, 64, 5, stride=2)
        # The root's kernel covers its whole input, which makes it a matrix product.
        self.down_to_root = nn.Linear(64 * math.prod(top), 1024)
        self.up_to_parts = nn.Linear(1024, 64 * math.prod(top))
        self.up_to_edges = nn.ConvTranspose2d(2 * 64, 32, 5, stride=2)
        self.up_to_pixels = nn.ConvTranspose2d(2 * 32, channels, 4, stride=2)

    def forward(self, values: Tensor, observed: Tensor) -> Tensor:
        """Return the logits of the pixel means. All three are (image, channel, row, column)."""
        inputs = torch.cat([(2 * values - 1) * observed, ~observed], 1)
        inputs = functional.pad(inputs, self.padding).contiguous(memory_format=torch.channels_last)
        edges = self.down_to_edges(inputs).relu()
        parts = self.down_to_parts(edges).relu()
        root = self.down_to_root(parts.flatten(1)).relu()
        parts = torch.cat([parts, self.up_to_parts(root).relu().view_as(parts)], 1)
        edges = torch.cat([edges, self.up_to_edges(parts).relu()], 1)
        return self.up_to_pixels(edges)[..., : values.shape[2], : values.shape[3]]


class UNet(harness.Model):
    """The paper's U-Net. It needs complete targets: without them it only learns to copy."""

    epochs: Epochs = None
    batch_size: BatchSize = 128
    learning_rate: PeakRate = 0.006

    network: Network

    def accept(self, train: harness.Images) -> None:
        rows, columns = train.values.shape[2:]
        if max(rows, columns) > LARGEST_SIDE:
            raise harness.UsageError(
                f"Its root layer limits images to {LARGEST_SIDE} pixels a side, and these are "
                f"{rows}x{columns}. Use smaller images."
            )

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        self.network = Network(*train.values.shape[1:]).to(ctx.device)
        optimiser = torch.optim.Adam(self.network.parameters(), self.learning_rate, fused=True)
        corruption = ctx.corruption if train.observed.all() else None
        epochs = self.epochs or epochs_for(len(train), USUAL_EPOCHS)
        for rows in scheduled_batches([optimiser], len(train), epochs, self.batch_size, ctx):
            targets = train[rows]
            inputs = targets.keep(corruption(targets, ctx.rng)) if corruption else targets
            values, known = tensors(targets, ctx.device)
            logits = self.network(*tensors(inputs, ctx.device))
            optimiser.zero_grad()
            loss = functional.binary_cross_entropy_with_logits(logits, values, known.float())
            loss.backward()
            ctx.log(loss=loss)
            optimiser.step()

    @torch.no_grad()
    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        network = self.network.to(ctx.device)
        means = [network(*part).sigmoid().cpu() for part in passes(images, ctx)]
        return np.where(images.observed, images.scaled(), torch.cat(means).numpy())

    def save(self, folder: Path) -> None:
        store(self.network, folder)

    def load(self, folder: Path) -> None:
        self.network = restore(Network, folder)
