"""Mattei and Frellsen, MIWAE: Deep Generative Modelling and Imputation of Incomplete Data Sets."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from torch import Tensor, nn

import harness

from .likelihoods import Bernoulli, Logistic
from .storage import Sized, restore, store
from .training import BatchSize, Epochs, PeakRate, epochs_for, scheduled_batches, tensors

Positive = Annotated[int, Meta(ge=1)]

USUAL_EPOCHS = 8
MOST_WEIGHTS = 2**27
VALUES_PER_PASS = 2**20  # decoded at a time


class Autoencoder(Sized):
    """Pixels are (image, pixel), and what is decoded (image, particle, pixel)."""

    def __init__(self, pixels: int, levels: int, width: int, latent: int) -> None:
        super().__init__(pixels, levels, width, latent)
        self.latent, self.levels = latent, levels
        self.encoder = _perceptron(pixels, width, 2 * latent)
        self.decoder = _perceptron(latent, width, pixels * (1 if levels == 2 else 2))

    def decode(self, codes: Tensor) -> Bernoulli | Logistic:
        outputs = self.decoder(codes)
        return Bernoulli(outputs) if self.levels == 2 else Logistic.of(outputs, self.levels)

    def forward(
        self, shades: Tensor, observed: Tensor, noise: Tensor
    ) -> tuple[Tensor, Bernoulli | Logistic]:
        """Each particle's log p(observed pixels, code) / q(code), and its pixels' distribution.

        `noise` is standard normal, by (image, particle, latent). The encoder gets the missing
        pixels as zeros, which is the paper's imputation function.
        """
        mean, log_scale = self.encoder(shades)[:, None].chunk(2, -1)
        codes = mean + log_scale.exp() * noise
        pixels = self.decode(codes)
        prior_over_proposal = (log_scale + (noise.square() - codes.square()) / 2).sum(-1)
        return pixels.log_prob(shades, observed) + prior_over_proposal, pixels


class Miwae(harness.Model):
    """MIWAE (Mattei and Frellsen): an importance-weighted autoencoder of the observed pixels."""

    latent: Annotated[Positive, Meta(description="Dimensions of the code.")] = 16
    width: Annotated[Positive, Meta(description="Units in each of the hidden layers.")] = 256
    particles: Annotated[
        Positive, Meta(description="Importance samples in the training bound.")
    ] = 5
    proposals: Annotated[Positive, Meta(description="Importance samples for each answer.")] = 200
    epochs: Epochs = None
    batch_size: BatchSize = 128
    learning_rate: PeakRate = 0.006

    query_options = ("proposals",)
    network: Autoencoder

    def accept(self, train: harness.Images) -> None:
        if (weights := 3 * train.values[0].size * self.width) > MOST_WEIGHTS:
            raise harness.UsageError(
                f"It would need {weights:,} weights, and the limit is {MOST_WEIGHTS:,}. "
                "Use smaller images, or less width."
            )

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        sizes = train.values[0].size, train.levels, self.width, self.latent
        self.network = Autoencoder(*sizes).to(ctx.device)
        optimiser = torch.optim.Adam(self.network.parameters(), self.learning_rate, fused=True)
        epochs = self.epochs or epochs_for(len(train), USUAL_EPOCHS)
        for rows in scheduled_batches([optimiser], len(train), epochs, self.batch_size, ctx):
            log_weights, _ = self._weigh(train[rows], self.particles, ctx)
            bound = log_weights.logsumexp(1) - math.log(self.particles)
            optimiser.zero_grad()
            (loss := -bound.mean()).backward()
            ctx.log(loss=loss)
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            optimiser.step()

    @torch.no_grad()
    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        """Self-normalised importance sampling."""
        parts = [
            weights[:, None] @ pixels.mean() for weights, pixels in self._posteriors(images, ctx)
        ]
        means = torch.cat(parts).view(images.values.shape).cpu().numpy()
        return np.where(images.observed, images.scaled(), means)

    @torch.no_grad()
    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[np.uint8]:
        """Sampling importance resampling."""
        parts = []
        for weights, pixels in self._posteriors(images, ctx):
            shape = len(weights), draws, 1 + images.values[0].size
            uniform = torch.from_numpy(ctx.rng.random(shape, np.float32)).to(weights)
            chosen = (weights.cumsum(1)[:, None, :-1] < uniform[..., :1]).sum(-1)
            parts.append(pixels.of_particles(chosen).draw(uniform[..., 1:]))
        drawn = torch.cat(parts).transpose(0, 1).byte().cpu().numpy()
        return np.where(images.observed, images.values, drawn.reshape(draws, *images.values.shape))

    def save(self, folder: Path) -> None:
        store(self.network, folder)

    def load(self, folder: Path) -> None:
        self.network = restore(Autoencoder, folder)

    def _posteriors(
        self, images: harness.Images, ctx: harness.Context
    ) -> Iterator[tuple[Tensor, Bernoulli | Logistic]]:
        self.network.to(ctx.device)
        step = max(VALUES_PER_PASS // (self.proposals * images.values[0].size), 1)
        for start in range(0, len(images), step):
            log_weights, pixels = self._weigh(images[start : start + step], self.proposals, ctx)
            yield log_weights.softmax(1), pixels

    def _weigh(
        self, images: harness.Images, particles: int, ctx: harness.Context
    ) -> tuple[Tensor, Bernoulli | Logistic]:
        shades, observed = (one.flatten(1) for one in tensors(images, ctx.device))
        noise = ctx.rng.standard_normal((len(images), particles, self.network.latent), np.float32)
        return self.network(shades, observed, torch.from_numpy(noise).to(shades))


def _perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    hidden = nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
    return nn.Sequential(*hidden, nn.Linear(width, outputs))
