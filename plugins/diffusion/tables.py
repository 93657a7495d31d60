"""`masked-diffusion` for tables: a draw fills a row's cells in turn, with training values."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from torch import Tensor

import harness

from ..shared import normal
from ..shared.fences import tamed
from ..shared.neural.muon import with_adam
from ..shared.neural.storage import restore, store
from ..shared.neural.training import Epochs, MuonRate, schedule
from ..shared.options import Positive
from ..shared.slots import as_prediction
from .bins import DONORS, Bins, Floats
from .table_restorer import Cells, TableRestorer

FILE = "table.safetensors"
MOST_COLUMNS = 500

# By the number of rows, with the values between them interpolated on a logarithmic scale.
ROWS = 30, 150, 700, 3000, 12_000
UPDATES = 50, 250, 1000, 1100, 1900
WIDTHS = 64, 64, 64, 128, 160
BATCHES = 128, 128, 128, 256, 512
MOST_CELLS = 12_000  # in a batch

MOMENTUM, WEIGHT_DECAY = 0.9, 0.15
HIDDEN_SHARES = 0.05, 0.45  # the range of the further share that a row hides in training
ENTROPY_WEIGHT = 0.3  # against the continuous ranked probability score
FOLDS, FOLDED_BELOW = 5, 200  # rows for each column, below which a Gaussian flatters its own rows
MOST_HELD_OUT, LAST_SHARE = 800, 0.2
TEMPERATURES = 0.75, 0.9, 1.1, 1.3, 1.6
CALIBRATED_CELLS = 20_000

Gaussian = tuple[Any, Any]  # the mean and the precision of the straightened numbers


class TableDiffusion(harness.Model):
    """A network that corrects a Gaussian's guess at each hidden cell, and draws cell by cell."""

    width: Annotated[
        Positive | None, Meta(description="Features. By default, more rows get more of them.")
    ] = None
    epochs: Epochs = None
    batch_size: Annotated[
        Positive | None, Meta(description="Rows in a training step. By default, 128 to 512.")
    ] = None
    learning_rate: MuonRate = 0.035
    steps: Annotated[Positive, Meta(description="The most passes of the network for a draw.")] = 24

    handles = (harness.Table,)
    query_options = ("steps",)
    bins: Bins
    gaussian: Gaussian
    network: TableRestorer
    temperature: float

    def accept(self, train: harness.Table) -> None:
        if (count := len(train.columns)) > MOST_COLUMNS:
            raise harness.UsageError(f"It takes {MOST_COLUMNS} columns, and this has {count:,}.")

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        """Train without a few rows, set the temperature on those, and then finish on all."""
        (count, columns), bins = train.values.shape, Bins.of(train)
        train = tamed(train, bins.fences)
        updates, width, size = (
            round(np.interp(np.log(count), np.log(ROWS), one)) for one in (UPDATES, WIDTHS, BATCHES)
        )
        size = self.batch_size or min(size, max(MOST_CELLS // columns, 32))
        updates = math.ceil(self.epochs * count / size) if self.epochs else updates
        network = TableRestorer(
            columns, int(bins.counts.sum()), self.width or width // 16 * 16, count
        )
        network.adopt(bins)
        order, whole = ctx.rng.permutation(count), _gaussian(bins, train, ctx.rng)
        self.bins, self.network, self.temperature = bins, network.to(ctx.device), 1.0
        folds = [(order, whole)]
        if 2 * FOLDS <= count < FOLDED_BELOW * columns:
            parts = np.array_split(order, FOLDS)
            folds = [(p, _gaussian(bins, train[np.setdiff1d(order, p)], ctx.rng)) for p in parts]
        held, rate = min(count // FOLDS, MOST_HELD_OUT), self.learning_rate
        first = [(folds[0][0][held:], folds[0][1]), *folds[1:]]
        self._train(
            train, [fold for fold in first if len(fold[0]) > 1] or folds, updates, size, rate, ctx
        )
        if held:
            self.gaussian = folds[0][1]
            self.temperature = self._calibrated(train[order[:held]], ctx)
        self._train(train, folds, math.ceil(LAST_SHARE * updates), size, LAST_SHARE * rate, ctx)
        self.gaussian = whole

    @torch.no_grad()
    def predict(self, table: harness.Table, ctx: harness.Context) -> Floats:
        shown = tamed(table, self.bins.fences)
        hidden, values = ~table.observed, shown.values.copy()
        cells = self._cells(values, shown.observed, hidden, self.gaussian)
        chances, column = self._logits([cells], ctx).softmax(1).cpu().numpy(), hidden.nonzero()[1]
        # From the lowest bin: the chances sum to 1 only roughly, which an offset would magnify.
        lowest = self.bins.means[column, 0]
        means = lowest + (chances * (self.bins.means[column] - lowest[:, None])).sum(1)
        values[hidden] = np.where(self.bins.categorical[column], chances.argmax(1), means)
        return as_prediction(values, table)

    @torch.no_grad()
    def sample(self, table: harness.Table, draws: int, ctx: harness.Context) -> Floats:
        return self._drawn(table, draws, self.steps, ctx)

    @torch.no_grad()
    def _drawn(self, table: harness.Table, draws: int, steps: int, ctx: harness.Context) -> Floats:
        """Draw a row's next cell in each pass, or several if it has more than there are passes."""
        tame = tamed(table, self.bins.fences)
        values, shown = np.tile(tame.values, (draws, 1)), np.tile(tame.observed, (draws, 1))
        times, uniform, donor = ctx.rng.random((3, *values.shape))
        turns, counts = np.where(shown, 2, times).argsort(1).argsort(1), (~shown).sum(1)[:, None]
        turns = np.where(shown, -1, turns * counts.clip(0, steps) // counts.clip(1))
        for turn in range(turns.max() + 1):
            due = turns == turn
            rows, column = due.any(1), due.nonzero()[1]
            cells = self._cells(values[rows], shown[rows], due[rows], self.gaussian)
            totals = (self._logits([cells], ctx) / self.temperature).softmax(1).cumsum(1)
            drawn = (totals.cpu().numpy() < uniform[due][:, None]).sum(1)
            drawn = np.minimum(drawn, self.bins.counts[column] - 1)
            values[due] = self.bins.donors[column, drawn, (donor[due] * DONORS).astype(int)]
            shown |= due
        return as_prediction(values.reshape(draws, *table.values.shape), table)

    def save(self, folder: Path) -> None:
        store(self.network, folder)
        rest = {"mean": self.gaussian[0], "precision": self.gaussian[1]}
        rest["temperature"] = np.array([self.temperature])
        save_file(vars(self.bins) | rest, Path(folder, FILE))

    def load(self, folder: Path) -> None:
        state = load_file(Path(folder, FILE))
        self.gaussian = state.pop("mean"), state.pop("precision")
        self.temperature = state.pop("temperature").item()
        self.bins, self.network = Bins(**state), restore(TableRestorer, folder).eval()
        self.network.adopt(self.bins)

    def _train(
        self,
        train: harness.Table,
        folds: Sequence[tuple[NDArray[np.intp], Gaussian]],
        updates: int,
        size: int,
        rate: float,
        ctx: harness.Context,
    ) -> None:
        """Each fold's rows meet a Gaussian that was fitted without them, as new rows will."""
        network, bins = self.network.train(), self.bins
        optimisers = with_adam(network, network.matrices(), rate, MOMENTUM, WEIGHT_DECAY)
        widths = np.diff(bins.means, append=bins.means[:, -1:]) / bins.scales[:, None]
        gaps = torch.tensor(widths, dtype=torch.float32, device=ctx.device)
        for _ in schedule(optimisers, range(updates), ctx):
            parts, truths = [], []
            for rows, gaussian in folds:
                batch = train[ctx.rng.choice(rows, math.ceil(size / len(folds)))]
                shares = ctx.rng.uniform(*HIDDEN_SHARES, (len(batch), 1))
                wanted = batch.observed & (ctx.rng.random(batch.values.shape) < shares)
                parts.append(self._cells(batch.values, batch.observed & ~wanted, wanted, gaussian))
                truths.append([bins.indices(batch.values)[wanted], wanted.nonzero()[1]])
            truth, column = torch.from_numpy(np.concatenate(truths, 1)).to(ctx.device)
            if len(truth):
                loss = _loss(
                    self._logits(parts, ctx), truth, gaps[column], network.categorical[column]
                )
                network.zero_grad()
                loss.backward()
                ctx.log(loss=loss)
                for optimiser in optimisers:
                    optimiser.step()
        network.eval()

    def _calibrated(self, unseen: harness.Table, ctx: harness.Context) -> float:
        """Return the temperature at which draws are as far from each other as from the truth."""
        truth = unseen[np.resize(np.arange(len(unseen)), CALIBRATED_CELLS // len(unseen.columns))]
        shown = truth.keep(ctx.rng.random(truth.values.shape) > HIDDEN_SHARES[1] / 3)
        seed, excess = ctx.rng.integers(2**32), []

        def apart(some: Floats, others: Floats) -> float:
            # Capped, so that one outlier among a few rows does not decide.
            gaps = np.minimum(abs(some - others) / self.bins.scales, 6)
            return (np.where(truth.unordered, some != others, gaps**2) * truth.observed).mean()

        for self.temperature in TEMPERATURES:
            draws = self._drawn(
                shown,
                2,
                TableDiffusion.steps,
                harness.Context(np.random.default_rng(seed), ctx.device),
            )
            excess.append(apart(*draws) - apart(draws, truth.values))
        return float(np.interp(0, np.maximum.accumulate(excess), TEMPERATURES))

    def _cells(
        self, values: Floats, shown: harness.Mask, wanted: harness.Mask, gaussian: Gaussian
    ) -> list[NDArray[Any]]:
        """Return the fields of `Cells`, as arrays."""
        (mean, precision), numeric = gaussian, ~self.bins.categorical
        known, numbers = shown[:, numeric], _numbers(self.bins, values)
        parts = list(normal.conditionals(numbers - mean, known, precision))
        filled = np.concatenate([part.filled for part in parts])
        variances = [part.scattered(part.covariances.diagonal(0, 1, 2)) for part in parts]
        centres, log_scales = np.zeros((2, *values.shape), np.float32)
        centres[:, numeric] = filled + mean
        log_scales[:, numeric] = (
            np.log(np.where(known, 1, np.concatenate(variances)).clip(1e-8)) / 2
        )
        distances = (filled @ precision * filled).sum(1).clip(0)
        surprise = np.log((distances + 3) / (known.sum(1) + 3), dtype=np.float32)[:, None]
        return [self.bins.places(values), shown, wanted, centres, log_scales, surprise]

    def _logits(self, parts: Sequence[list[NDArray[Any]]], ctx: harness.Context) -> Tensor:
        fields = (torch.from_numpy(np.concatenate(one)) for one in zip(*parts, strict=True))
        return self.network.to(ctx.device)(Cells(*(field.to(ctx.device) for field in fields)))


def _numbers(bins: Bins, values: Floats) -> NDArray[np.float32]:
    return bins.straightened(values)[:, ~bins.categorical].clip(-8, 8).astype(np.float32)


def _gaussian(bins: Bins, rows: harness.Table, rng: np.random.Generator) -> Gaussian:
    numbers, known = _numbers(bins, rows.values), rows.observed[:, ~bins.categorical]
    mean, precision = normal.expectation_maximisation(numbers, known, 1 / len(rows) + 1e-4, rng)
    return mean.astype(np.float32), precision.astype(np.float32)


def _loss(logits: Tensor, truth: Tensor, gaps: Tensor, categorical: Tensor) -> Tensor:
    """Return the mean continuous ranked probability score, plus some cross-entropy."""
    log_chances = logits.log_softmax(1)
    chances, of_truth = log_chances.exp(), log_chances.gather(1, truth[:, None])[:, 0]
    below = truth[:, None] <= torch.arange(logits.shape[1], device=truth.device)
    ranked = ((chances.cumsum(1) - below.to(logits)).square() * gaps).sum(1)
    unordered = (chances.square().sum(1) + 1) / 2 - of_truth.exp()
    return (torch.where(categorical, unordered, ranked) - ENTROPY_WEIGHT * of_truth).mean()
