"""The networks of `miwae` and `not-miwae`, each with its way to and from a kind of data.

Values are (example, value), and what is decoded (example, particle, value).
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

import harness

from ..shared.neural.storage import Sized
from ..shared.neural.training import tensors
from ..shared.slots import Slots, as_draws, as_prediction
from .likelihoods import Bernoulli, Logistic, Mixed

FARTHEST = 6  # standard deviations, beyond which an input says no more
MOST_LOG_SCALE = 1  # of a proposal. The prior's is 0, and an unfamiliar input can give 100.


class Autoencoder(Sized):
    """An encoder and a decoder of images, with the shades end to end."""

    def __init__(self, values: int, levels: int, width: int, latent: int) -> None:
        super().__init__(values, levels, width, latent)
        self.values, self.levels, self.latent = values, levels, latent
        self.encoder = _perceptron(values, width, 2 * latent)
        self.decoder = _perceptron(latent, width, values * (1 if levels == 2 else 2))

    def weigh(
        self, data: Any, particles: int, ctx: harness.Context, widening: float = 1
    ) -> tuple[Tensor, Any]:
        """Draw codes for each example. Return their log weights, and what they decode to."""
        values, observed = self.inputs(data, ctx.device)
        noise = ctx.rng.standard_normal((len(data), particles, self.latent), np.float32)
        return self(values, observed, torch.from_numpy(noise).to(values), widening)

    def forward(
        self, values: Tensor, observed: Tensor, noise: Tensor, widening: float
    ) -> tuple[Tensor, Any]:
        """Return each particle's log p(observed values, code) / q(code), and what it decodes to.

        `noise` is standard normal, by (example, particle, latent). The encoder gets the missing
        values as zeros, which is the paper's imputation function.
        """
        mean, log_scale = self.encoder(values.clamp(-FARTHEST, FARTHEST))[:, None].chunk(2, -1)
        log_scale = log_scale.clamp(max=MOST_LOG_SCALE) + math.log(widening)
        codes = mean + log_scale.exp() * noise
        decoded = self.decode(codes)
        prior_over_proposal = (log_scale + (noise.square() - codes.square()) / 2).sum(-1)
        return decoded.log_prob(values, observed) + prior_over_proposal, decoded

    def decode(self, codes: Tensor) -> Any:
        outputs = self.decoder(codes)
        return Bernoulli(outputs) if self.levels == 2 else Logistic.of(outputs, self.levels)

    def inputs(self, data: Any, device: str) -> tuple[Tensor, Tensor]:
        shades, observed = tensors(data, device)
        return shades.flatten(1), observed.flatten(1)

    def as_prediction(self, means: NDArray[Any], data: Any) -> NDArray[Any]:
        return np.where(data.observed, data.scaled(), means.reshape(data.values.shape))

    def as_draws(self, drawn: NDArray[Any], data: Any) -> NDArray[Any]:
        levels = drawn.astype(np.uint8).reshape(-1, *data.values.shape)
        return np.where(data.observed, data.values, levels)


class TableAutoencoder(Autoencoder):
    """An encoder and a decoder of a table's slots."""

    slots: Slots
    column: Tensor  # (slot,)
    categorical: Tensor  # (slot,)

    def adopt(self, slots: Slots) -> None:
        """Take the table's slots, which are stored apart from the weights."""
        self.slots, column = slots, slots.columns
        self.register_buffer("column", torch.tensor(column), persistent=False)
        self.register_buffer("categorical", torch.tensor(slots.sizes[column] > 0), persistent=False)

    def decode(self, codes: Tensor) -> Mixed:
        return Mixed.of(self.decoder(codes), self.column, self.categorical)

    def inputs(self, data: harness.Table, device: str) -> tuple[Tensor, Tensor]:
        values, observed = self.slots.encode(data)
        return torch.tensor(values).float().to(device), torch.tensor(observed, device=device)

    def as_prediction(self, means: NDArray[Any], data: harness.Table) -> NDArray[Any]:
        return as_prediction(self.slots.decode(means), data)

    def as_draws(self, drawn: NDArray[Any], data: harness.Table) -> NDArray[Any]:
        return as_draws(self.slots.decode(drawn), data)


class SelfMasking(TableAutoencoder):
    """An autoencoder in which a cell's chance to be missing is logistic in its own value."""

    def __init__(self, values: int, levels: int, width: int, latent: int) -> None:
        super().__init__(values, levels, width, latent)
        self.slope = nn.Parameter(torch.zeros(values))
        self.offset = nn.Parameter(torch.zeros(values))

    def weigh(
        self, data: Any, particles: int, ctx: harness.Context, widening: float = 1
    ) -> tuple[Tensor, Mixed]:
        """Draw each particle's hidden numbers too, and weigh it by the chance that they hide."""
        log_weights, decoded = super().weigh(data, particles, ctx, widening)
        values, observed = (one[:, None] for one in self.inputs(data, ctx.device))
        uniform = torch.from_numpy(ctx.rng.random(decoded.centre.shape, np.float32)).to(values)
        drawn = decoded.draw(uniform)
        # A category's slot has an offset of its own, and a hidden category is summed over.
        logits = self.offset + self.slope * torch.where(observed, values, drawn) * ~self.categorical
        staying = logsigmoid(-logits) * torch.where(self.categorical, values, observed)
        hiding = logsigmoid(logits) + decoded.centre * self.categorical
        totals = torch.zeros_like(hiding).index_add(-1, self.column, hiding.exp() + 1e-30)
        totals = totals.index_select(-1, self.column).log()
        firsts = self.column.diff(prepend=self.column[:1] - 1) > 0
        of_mask = (staying + totals * (firsts & ~observed)).sum(-1)
        given_mask = torch.where(self.categorical, hiding - totals, drawn)
        return log_weights + of_mask, replace(decoded, centre=given_mask, scale=0 * drawn)


def _perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    hidden = nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
    return nn.Sequential(*hidden, nn.Linear(width, outputs))
