"""Makes exercises for the network of tables, and judges it on rows that it has not seen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax
from torch import Tensor

import harness

from .bins import Bins, Singles
from .guide import Guide
from .table_restorer import Cells, TableRestorer

HIDDEN_SHARES = 0.05, 0.45  # the range of the further share that a row hides in training
ENTROPY_WEIGHT = 0.3  # against the continuous ranked probability score
PREPARED_CELLS = 2**17  # of batches that are made together, which is far quicker than singly

# Unseen rows are repeated, up to so many cells and times, with this further share hidden.
JUDGED_CELLS, MOST_REPEATS, JUDGED_SHARE = 20_000, 40, 0.15
TRUSTS = 0.0, 0.25, 0.5, 0.7, 0.85, 1.0
TEMPERATURES = 0.75, 0.9, 1.1, 1.3, 1.6
WIDEST_GAP = 6  # standard deviations, so that one outlier among a few rows does not decide


@dataclass(frozen=True)
class Fold:
    """Some training rows, and the guide that they meet."""

    rows: harness.Table
    guide: Guide

    def exercise(
        self, rows: NDArray[np.intp], shares: NDArray[np.float64] | float, rng: np.random.Generator
    ) -> "Exercise":
        """Return these of its rows, each with a further share of its known cells hidden."""
        table = self.rows[rows]
        wanted = table.observed & (rng.random(table.values.shape) < shares)
        cells = self.guide.cells(table.values, table.observed & ~wanted, wanted)
        return Exercise(cells, torch.from_numpy(self.guide.bins.indices(table.values)))


@dataclass(frozen=True)
class Exercise:
    """The network's inputs for some rows, with the right answers."""

    cells: Cells
    truth: Tensor  # (row, column): the bin of each cell

    @classmethod
    def joined(cls, parts: Sequence[Self], device: str) -> Self:
        fields = zip(*((*part.cells, part.truth) for part in parts), strict=True)
        *cells, truth = (torch.cat(field).to(device) for field in fields)
        return cls(Cells(*cells), truth)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(Cells(*(field[rows] for field in self.cells)), self.truth[rows])

    def __bool__(self) -> bool:
        return bool(self.cells.wanted.any())

    def losses(self, network: TableRestorer) -> Tensor:
        """Return each wanted cell's continuous ranked probability score and some cross-entropy."""
        truth, column = self.truth[self.cells.wanted], self.cells.wanted.nonzero()[:, 1]
        log_chances = network(self.cells).log_softmax(1)
        chances, of_truth = log_chances.exp(), log_chances.gather(1, truth[:, None])[:, 0]
        below = truth[:, None] <= torch.arange(chances.shape[1], device=truth.device)
        ranked = ((chances.cumsum(1) - below.to(chances)).square() * network.gaps[column]).sum(1)
        unordered = (chances.square().sum(1) + 1) / 2 - of_truth.exp()
        scores = torch.where(network.categorical[column], unordered, ranked)
        return scores - ENTROPY_WEIGHT * of_truth


def batches(folds: Sequence[Fold], size: int, ctx: harness.Context) -> Iterator[Exercise]:
    """Yield training batches without end. Each takes equally many rows from every fold."""
    steps = max(PREPARED_CELLS // (size * max(len(folds[0].rows.columns), 16)), 1)
    count = steps * math.ceil(size / len(folds))
    while True:
        parts = []
        for fold in folds:
            shares = ctx.rng.uniform(*HIDDEN_SHARES, (count, 1))
            parts += [fold.exercise(ctx.rng.integers(len(fold.rows), size=count), shares, ctx.rng)]
        whole = Exercise.joined(parts, ctx.device)
        yield from (whole[step::steps] for step in range(steps))


@torch.no_grad()
def earned_trust(network: TableRestorer, unseen: Fold, ctx: harness.Context) -> float:
    """Return the share of the network's correction that suits unseen rows best.

    It is 0 unless that share beats the guide alone by more than the standard error of the gain.
    """
    exercise, origins = _trial(unseen, JUDGED_CELLS, ctx)
    owners = origins[exercise.cells.wanted.nonzero()[:, 0].cpu().numpy()]
    losses = [exercise.losses(network.trusted(trust)).cpu().numpy() for trust in TRUSTS]
    best = int(np.sum(losses, 1).argmin())
    gains = np.bincount(owners, losses[0] - losses[best], len(unseen.rows))
    return TRUSTS[best] if gains.mean() > gains.std() / np.sqrt(len(gains)) else 0.0


@torch.no_grad()
def calibrated(network: TableRestorer, unseen: Sequence[Fold], ctx: harness.Context) -> float:
    """Return the temperature at which draws are as far from each other as from the truth."""
    trials = [_trial(fold, JUDGED_CELLS // len(unseen), ctx)[0] for fold in unseen]
    exercise, excess = Exercise.joined(trials, ctx.device), np.zeros(len(TEMPERATURES))
    bins, wanted = unseen[0].guide.bins, exercise.cells.wanted
    answers = network(exercise.cells), exercise.truth[wanted], wanted.nonzero()[:, 1]
    logits, truth, column = (one.cpu().numpy() for one in answers)
    for at, count in enumerate(bins.counts):
        own = column == at
        for number, temperature in enumerate(TEMPERATURES):
            chances = softmax(logits[own, :count] / temperature, 1)
            excess[number] += _excess(chances, truth[own], bins, at)
    return float(np.interp(0, np.maximum.accumulate(excess), TEMPERATURES)) if excess.any() else 1.0


def _trial(fold: Fold, cells: int, ctx: harness.Context) -> tuple[Exercise, NDArray[np.intp]]:
    """Return an exercise of about so many cells, and which of the fold's rows each row repeats."""
    count = min(max(cells // len(fold.rows.columns), 1), MOST_REPEATS * len(fold.rows))
    rows = np.arange(count) % len(fold.rows)
    return Exercise.joined([fold.exercise(rows, JUDGED_SHARE, ctx.rng)], ctx.device), rows


def _excess(chances: Singles, truth: NDArray[np.intp], bins: Bins, column: int) -> float:
    """Return how much further two draws are from each other than from the truth, over some cells.

    The distance between two numbers is squared, and that between two categories is 1.
    """
    if bins.categorical[column]:
        return chances[np.arange(len(truth)), truth].sum() - np.square(chances).sum()
    means = bins.means[column, : bins.counts[column]]
    gaps = (abs(means - means[:, None]) / bins.scales[column]).clip(max=WIDEST_GAP) ** 2
    return (chances * (chances @ gaps - gaps[truth])).sum()
