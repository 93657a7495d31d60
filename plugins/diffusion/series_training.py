"""Trains the network of `masked-diffusion` for series, on known cells that are hidden again."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import harness

from ..shared.autoregression.fitted import Autoregression
from ..shared.neural.muon import with_adam
from ..shared.neural.training import schedule
from .series_clues import Clues, Informant, Singles, Surroundings
from .series_restorer import CHANCES, SeriesRestorer
from .table_training import MOMENTUM, TRUSTS, WEIGHT_DECAY

BATCH = 512
HIDDEN_SHARE = 0.1  # of the known cells, which one mask hides
MOST_MASKS, MOST_CELLS, MOST_JUDGED = 30, 600_000, 50_000
HELD_OUT = 8  # one stretch in so many
WIDENINGS = 1.0, 1.25  # the least and the most


@dataclass(frozen=True)
class Exercises:
    """Slots that were hidden from the Gaussian, under one mask after another.

    Attributes:
        truth: Their values.
        categorical: True for those of a category.
        held: True for those in stretches that the network does not learn from.
    """

    clues: Clues
    truth: Singles
    categorical: harness.Mask
    held: harness.Mask

    @classmethod
    def of(
        cls,
        gaussian: Autoregression,
        informant: Informant,
        train: harness.Series,
        wanted: int,
        ctx: harness.Context,
    ) -> Self:
        """Take turns between the series' own holes, moved in time, and those of the task."""
        coding, parts = gaussian.coding, list[tuple[Any, ...]]()
        (values, known), of_task = coding.encode(train), harness.second_holes(train, ctx.corruption)
        for number in ctx.progress(range(MOST_MASKS), "hiding"):
            hide = train.holes_for if number % 2 and not train.observed.all() else of_task
            holes = np.broadcast_to(~hide(train, ctx.rng), train.values.shape)
            guess, conditional = gaussian.conditioned(train.keep(~_thinned(holes, train, ctx.rng)))
            rows, slots = (known & ~guess.known).nonzero()
            clues = Surroundings(informant, guess, conditional).clues(rows, slots)
            parts.append((*clues, values[rows, slots].astype(np.float32), rows))
            if sum(len(part[-1]) for part in parts) > min(wanted, MOST_CELLS):
                break
        *fields, truth, rows = map(np.concatenate, zip(*parts, strict=True))
        clues, stretches = Clues(*fields), np.searchsorted(train.stretches(), rows, "right")
        categorical = coding.sizes[coding.slots.columns[clues.slots]] > 0
        return cls(clues, truth, categorical, stretches % HELD_OUT == 0)

    def batch(self, cells: NDArray[np.intp], device: str) -> tuple[Clues, Tensor, Tensor]:
        """Return the arguments of the network's `losses`."""
        arrays = *self.clues, self.truth, self.categorical
        *clues, truth, categorical = (torch.from_numpy(one[cells]).to(device) for one in arrays)
        return Clues(*clues), truth, categorical


def train_on(
    network: SeriesRestorer, exercises: Exercises, updates: int, rate: float, ctx: harness.Context
) -> None:
    """Train the network, and set its trust and its widening on the stretches that were held out."""
    held, learned = np.flatnonzero(exercises.held), np.flatnonzero(~exercises.held)
    optimisers = with_adam(network, network.matrices(), rate, MOMENTUM, WEIGHT_DECAY)
    for _ in schedule(optimisers, range(updates if len(learned) else 0), ctx):
        network.zero_grad()
        loss = network.losses(*exercises.batch(ctx.rng.choice(learned, BATCH), ctx.device)).mean()
        loss.backward()
        ctx.log(loss=loss)
        for optimiser in optimisers:
            optimiser.step()
    network.eval()
    if len(held):
        _calibrate(network, *exercises.batch(ctx.rng.permutation(held)[:MOST_JUDGED], ctx.device))


@torch.no_grad()
def _calibrate(network: SeriesRestorer, clues: Clues, truth: Tensor, categorical: Tensor) -> None:
    def loss_with(trust: float) -> float:
        network.trust.fill_(trust)
        return network.losses(clues, truth, categorical).mean().item()

    network.trust.fill_(min(TRUSTS, key=loss_with))
    quantiles = network(clues)[0] * clues.units[:, None]
    means = quantiles @ (chances := quantiles.new_tensor(CHANCES))
    variance = ((quantiles - means[:, None]).square() @ chances * ~categorical).sum()
    error = ((truth - clues.centres - means).square() * ~categorical).sum()
    network.widening.copy_((error / variance).nan_to_num(1).sqrt().clamp(*WIDENINGS))


def _thinned(holes: harness.Mask, train: harness.Series, rng: np.random.Generator) -> harness.Mask:
    """Keep whole stretches of the holes, so that they take about a tenth of the known cells.

    More would make the exercise harder than the real gaps, since those are there as well.
    """
    goes_on = holes & np.roll(holes, 1, 0) & (train.steps > 0)[:, None]
    firsts = np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(holes))[:, None]))
    chances = rng.random(holes.shape)
    chances = np.where(
        holes.all(1, keepdims=True), chances[:, :1], chances
    )  # a blackout stays whole
    return holes & (np.take_along_axis(chances, firsts, 0) * holes.mean() < HIDDEN_SHARE)
