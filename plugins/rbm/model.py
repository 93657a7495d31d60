"""The restricted Boltzmann machine as a model: contrastive divergence and Gibbs sampling."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import ArrayLike, NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor

import harness

from ..shared.neural.training import BatchSize, Epochs, PeakRate, epochs_for, scheduled_batches
from .machine import Machine

USUAL_EPOCHS = 2
WEIGHT_SCALE = 0.05
# Thousands of units learn far quicker if only a few start out active for any image.
ACTIVE_UNITS = 10
BIAS_SPEED_UP = 3
FREE_SHARE = 0.1  # of a batch's negative examples, from chains that see no data
MOST_SWEEPS = 15
RESTART_RATE = 1 / MOST_SWEEPS  # so that those chains are about as long as the sampler's
GROUP = 16  # images that are sampled together
NUMBERS_PER_SWEEP = 2**26  # of all the chains that run together, which bounds a query's memory
MOST_WEIGHTS = 2**27
MOST_STATES = 2**20  # pixels times levels: a sweep holds a probability for each, in every chain


class RestrictedBoltzmann(harness.Model):
    """Restricted Boltzmann machine, which imputes the missing pixels as it learns."""

    units: Annotated[int, Meta(ge=1, description="Hidden units. The default is the paper's.")] = (
        4096
    )
    epochs: Epochs = None
    batch_size: BatchSize = 128
    learning_rate: PeakRate = 0.003
    sweeps: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(
            description="Gibbs sweeps for each draw. By default 15, and fewer for a smaller hole."
        ),
    ] = None

    query_options = ("sweeps",)
    machine: Machine

    def accept(self, train: harness.Images) -> None:
        if (weights := train.values[0].size * self.units) > MOST_WEIGHTS:
            raise harness.UsageError(
                f"It would need {weights:,} weights, and the limit is {MOST_WEIGHTS:,}. "
                "Use smaller images, or fewer units."
            )
        if (states := train.values[0].size * train.levels) > MOST_STATES:
            raise harness.UsageError(
                f"Pixels times levels come to {states:,}, and the limit is {MOST_STATES:,}. "
                "Use smaller images, or fewer levels."
            )

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        self.machine = machine = _untrained(train, self.units, ctx.rng).to(ctx.device)
        imputed, met = train.values.reshape(len(train), -1).copy(), np.zeros(len(train), bool)
        biases = [machine.level_bias, machine.hidden_bias]
        optimiser = torch.optim.Adam(
            [
                {"params": [machine.weights], "lr": self.learning_rate},
                {"params": biases, "lr": BIAS_SPEED_UP * self.learning_rate},
            ],
            betas=(0.9, 0.99),
            maximize=True,
            fused=True,
        )
        chains = machine.centre.repeat(int(FREE_SHARE * self.batch_size), 1)
        epochs = self.epochs or epochs_for(len(train), USUAL_EPOCHS)
        for rows in scheduled_batches([optimiser], len(train), epochs, self.batch_size, ctx):
            chains[torch.from_numpy(ctx.rng.random(len(chains)) < RESTART_RATE)] = machine.centre
            observed, visible = _start(machine, train[rows])
            earlier = torch.from_numpy(imputed[rows]).to(visible) / machine.top_level
            visible = torch.where(torch.from_numpy(met[rows, None]).to(observed), earlier, visible)
            visible, chains = contrastive_divergence(machine, visible, observed, chains, ctx.rng)
            imputed[rows], met[rows] = (visible * machine.top_level).round().byte().cpu(), True
            # There is no loss to log. Training closes this gap to the data's statistics.
            ctx.log(mismatch=machine.level_bias.grad.abs().mean())  # type: ignore[union-attr]
            optimiser.step()

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[np.uint8]:
        machine = self.machine.to(ctx.device)
        per_chain = machine.level_bias.numel() + len(machine.weights)
        step = max(NUMBERS_PER_SWEEP // (GROUP * per_chain), 1)
        counts = (min(step, draws - done) for done in range(0, draws, step))
        return np.concatenate([self._drawn(machine, images, count, ctx.rng) for count in counts])

    def _drawn(
        self, machine: Machine, images: harness.Images, draws: int, rng: np.random.Generator
    ) -> NDArray[np.uint8]:
        completed = np.empty((draws, len(images), images.values[0].size), np.uint8)
        # A stream for each image, so that its draws do not depend on the group that it falls in.
        streams = rng.spawn(len(images))
        # Images with nearby holes go together: a group pays only for pixels that one of them hides.
        first_hidden = images.observed.reshape(len(images), -1).argmin(1)
        order = first_hidden.argsort(kind="stable")
        # What is known soon reaches a small hole's middle. After that, chains only drift.
        sizes = (1 - images.observed.mean((1, 2, 3))) ** (2 / 3)
        sweeps = np.full(len(images), self.sweeps or (MOST_SWEEPS * sizes).round().clip(3))
        for rows in np.split(order, range(GROUP, len(order), GROUP)):
            observed, visible = _start(machine, images[rows])
            own = [streams[row] for row in rows]
            shades = gibbs(machine, visible.repeat(draws, 1, 1), observed, sweeps[rows], own)
            completed[:, rows] = (shades * machine.top_level).round().byte().cpu().numpy()
        return completed.reshape(draws, *images.values.shape)

    def save(self, folder: Path) -> None:
        save_file(vars(self.machine.to("cpu")), Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        self.machine = Machine(**load_file(Path(folder, "model.safetensors")))


def contrastive_divergence(
    machine: Machine, visible: Tensor, observed: Tensor, chains: Tensor, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Set the gradient for a batch (image, pixel). Return it and the free chains a sweep later.

    The holes are part of the state: each image is a Gibbs chain with its known pixels clamped.
    The free chains stand in for as many of the reconstructions. Those alone stay close to the
    data, and never show the machine what it draws from a blank start.
    """
    batch, top = len(visible), machine.top_level
    activations = machine.activations(torch.cat([visible, chains]))
    drawn = machine.reconstruct(activations, *_uniform(machine, len(activations), [rng]))
    positive = torch.where(observed, (visible * top).round().long(), drawn[:batch])
    negative = drawn[len(chains) :]
    current = activations[:batch] if observed.all() else machine.activations(positive / top)
    share = visible.new_full((batch,), 1 / batch)
    machine.contrast(
        levels=torch.cat([positive, negative]),
        activations=torch.cat([current, machine.activations(negative / top)]),
        weight=torch.cat([share, -share]),
    )
    return positive / top, drawn[batch:] / top


def gibbs(
    machine: Machine,
    start: Tensor,
    observed: Tensor,
    sweeps: ArrayLike,
    streams: Sequence[np.random.Generator],
) -> Tensor:
    """Run chains (draw, image, pixel) with the `observed` (image, pixel) clamped.

    `sweeps` is one number for all, or one for each image.
    """
    free = ~observed.all(0)
    if not free.any():
        return start
    local = machine.given(start[0], free)
    chains, clamped = start[..., free], observed[:, free]
    ends = torch.tensor(np.reshape(sweeps, (-1, 1)), device=start.device)
    for sweep in range(int(np.asarray(sweeps).max())):
        for_units, for_pixels = _uniform(machine, len(chains), streams)
        drawn = local.reconstruct(local.activations(chains), for_units, for_pixels[..., free])
        chains = torch.where(clamped | (ends <= sweep), chains, drawn / machine.top_level)
    return start.masked_scatter(free, chains)


def _uniform(
    machine: Machine, draws: int, streams: Sequence[np.random.Generator]
) -> tuple[Tensor, Tensor]:
    """Return the random numbers for one sweep: (draw, stream, unit) and (draw, stream, pixel)."""
    units, pixels = machine.weights.shape
    numbers = np.stack(
        [stream.random((draws, units + pixels), np.float32) for stream in streams], 1
    )
    return torch.from_numpy(numbers).to(machine.weights.device).split([units, pixels], -1)


def _untrained(train: harness.Images, units: int, rng: np.random.Generator) -> Machine:
    """Return a machine of nearly independent pixels, each with its own histogram."""
    values = train.values.reshape(len(train), -1).T  # (pixel, image)
    observed = train.observed.reshape(len(train), -1).T
    histograms = [
        np.bincount(column[shown], minlength=train.levels) + 1 / train.levels
        for column, shown in zip(values, observed, strict=True)
    ]
    shares = torch.tensor(np.array(histograms), dtype=torch.float32).T.contiguous()
    shares /= shares.sum(0)
    weights = WEIGHT_SCALE * rng.standard_normal((units, len(values)), np.float32)
    return Machine(
        weights=torch.from_numpy(weights),
        level_bias=shares.log(),
        hidden_bias=torch.full((units,), ACTIVE_UNITS / units).log(),
        centre=torch.linspace(0, 1, train.levels) @ shares,
    )


def _start(machine: Machine, images: harness.Images) -> tuple[Tensor, Tensor]:
    """Return the mask, and the shades with the mean image in their holes, by (image, pixel)."""
    observed = torch.tensor(images.observed, device=machine.centre.device).flatten(1)
    visible = torch.from_numpy(images.scaled()).to(observed.device).flatten(1)
    return observed, torch.where(observed, visible, machine.centre, out=visible)
