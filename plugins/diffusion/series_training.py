"""Trains the networks of `masked-diffusion` for series, on known cells that are hidden again."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import ndtr
from torch import Tensor
from torch.nn import functional

import harness

from ..shared.autoregression.fitted import Autoregression
from ..shared.slots import Floats
from .corrector import train
from .series_clues import Clues, Informant, Singles, Surroundings
from .series_restorer import (
    CHANCES,
    KNOTS,
    MEMBERS,
    UNCALIBRATED,
    Committee,
    SeriesRestorer,
    calibrated,
    corrected,
)

BATCH = 768
HIDDEN_SHARE = 0.1  # of the known cells, which one mask hides
MOST_MASKS, MOST_CELLS, MOST_JUDGED = 30, 600_000, 10_000  # the last for each network

LIMITS = [(0, 1)] * 3 + [(-1, 1)] * 2  # of a calibration's trusts and widenings
PULL, PULL_TOGETHER = 0.001, 0.002  # toward no calibration, and toward the same one at all depths


@dataclass(frozen=True)
class Exercises:
    """Slots that were hidden from the Gaussian, under one mask after another.

    Attributes:
        truth: Their values.
        categorical: True for those of a category.
        judged: The network that does not learn from each, and is judged on it.
    """

    clues: Clues
    truth: Singles
    categorical: harness.Mask
    judged: NDArray[np.intp]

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
            shown = train.keep(~_thinned(holes, train, ctx.rng))
            guess, conditional = gaussian.conditioned(shown)
            rows, slots = (known & ~guess.known).nonzero()
            clues = Surroundings(informant, guess, conditional).clues(rows, slots)
            parts.append((*clues, values[rows, slots].astype(np.float32), rows))
            if sum(len(part[-1]) for part in parts) > min(wanted, MOST_CELLS):
                break
        *fields, truth, rows = map(np.concatenate, zip(*parts, strict=True))
        clues, stretches = Clues(*fields), np.searchsorted(train.stretches(), rows, "right")
        categorical = coding.sizes[coding.slots.columns[clues.slots]] > 0
        return cls(clues, truth, categorical, stretches % MEMBERS)

    def batch(self, cells: NDArray[np.intp], device: str) -> "Batch":
        arrays = *self.clues, self.truth, self.categorical
        *clues, truth, categorical = (torch.from_numpy(one[cells]).to(device) for one in arrays)
        return Batch(Clues(*clues), truth, categorical)


@dataclass(frozen=True)
class Batch:
    """Some exercises as tensors."""

    clues: Clues
    truth: Tensor
    categorical: Tensor

    def losses(self, network: SeriesRestorer) -> Tensor:
        return self.losses_of(network(self.clues))

    def losses_of(self, correction: Tensor) -> Tensor:
        """Return each cell's quantile loss, which is proper, or a category's cross-entropy."""
        clues, (quantiles, logits) = self.clues, corrected(correction, self.clues)
        levels, weights = (quantiles.new_tensor(one) for one in (ndtr(KNOTS), CHANCES**0.5))
        misses = ((self.truth - clues.centres) / clues.units)[:, None] - quantiles
        ranked = (levels * misses - misses.clamp(max=0)) @ weights * clues.units.sqrt()
        entropy = functional.binary_cross_entropy_with_logits(logits, self.truth, reduction="none")
        return torch.where(self.categorical, entropy / 2, ranked)


def train_on(
    committee: Committee, exercises: Exercises, updates: int, rate: float, ctx: harness.Context
) -> None:
    """Train each network without its stretches, and fit the calibration to its answers on those."""
    unseen, corrections = [], []
    for number, network in enumerate(committee.members):
        learned = np.flatnonzero(exercises.judged != number)
        batches = (
            exercises.batch(ctx.rng.choice(learned, BATCH), ctx.device) for _ in range(updates)
        )
        train(network, batches, updates if len(learned) else 0, rate, ctx)
        unseen += [ctx.rng.permutation(np.flatnonzero(exercises.judged == number))[:MOST_JUDGED]]
        with torch.no_grad():
            corrections += [network(exercises.batch(unseen[-1], ctx.device).clues)]
    if len(exercises.truth):
        batch = exercises.batch(np.concatenate(unseen), ctx.device)
        committee.calibration.copy_(best_calibration(torch.cat(corrections), batch))


def best_calibration(correction: Tensor, unseen: Batch) -> Tensor:
    """Return the calibration under which a correction of unseen cells has the least loss."""
    usual, unit = correction.new_tensor(UNCALIBRATED), unseen.losses_of(correction).mean()

    def loss(entries: Floats) -> tuple[float, Floats]:
        tried = correction.new_tensor(entries).view_as(usual).requires_grad_()
        misfit = unseen.losses_of(calibrated(correction, unseen.clues, tried)).mean() / unit
        away, apart = (one.square().sum() for one in (tried - usual, tried[1] - tried[0]))
        total = misfit + PULL * away + PULL_TOGETHER * apart
        (slopes,) = torch.autograd.grad(total, tried)
        return total.item(), slopes.cpu().numpy().ravel().astype(float)

    best = minimize(loss, UNCALIBRATED.ravel(), jac=True, bounds=LIMITS * 2, tol=1e-5)
    return correction.new_tensor(best.x).view_as(usual)


def _thinned(holes: harness.Mask, train: harness.Series, rng: np.random.Generator) -> harness.Mask:
    """Keep whole stretches of the holes, so that they take about a tenth of the known cells.

    More would make the exercise harder than the real gaps, since those are there as well.
    """
    goes_on = holes & np.roll(holes, 1, 0) & (train.steps > 0)[:, None]
    firsts = np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(holes))[:, None]))
    chances = rng.random(holes.shape)
    is_blackout = holes.all(1, keepdims=True)  # which stays whole
    chances = np.where(is_blackout, chances[:, :1], chances)
    return holes & (np.take_along_axis(chances, firsts, 0) * holes.mean() < HIDDEN_SHARE)
