"""`masked-diffusion` for tables: a draw fills a row's cells in turn, with training values."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

import harness

from ..shared.coding import keeps_columns
from ..shared.fences import tamed
from ..shared.neural.storage import restore, store
from ..shared.neural.training import Epochs, MuonRate
from ..shared.options import Positive
from ..shared.slots import as_prediction
from . import corrector
from .bins import DONORS, Bins, Floats, Singles
from .exclusions import Exclusions
from .guide import Guide
from .table_restorer import Cells, TableRestorer
from .table_training import Fold, batches, calibrated, earned_trust
from .tilts import Logits, drawn_tilts, tilted

FILE = "table.safetensors"
MOST_COLUMNS = 500

# By the number of rows, with the values between them interpolated on a logarithmic scale.
ROWS = 30, 150, 700, 3000, 12_000
UPDATES = 50, 250, 800, 1100, 1900
WIDTHS = 64, 64, 64, 128, 160
BATCHES = 128, 192, 256, 256, 512
MOST_CELLS = 12_000  # in a batch

FOLDS, FOLDED_BELOW = 5, 200  # rows for each column, below which a Gaussian flatters its own rows
# A small table is trained in stages, until unseen rows trust less than this of the correction.
STAGES, STAGED_BELOW, LEAST_TRUST = (0.2, 0.3, 0.5), 3000, 0.8
COOLING = 0.9  # of the temperature, since the network goes on to learn from the held-out rows too
MOST_HELD_OUT, LAST_SHARE = 800, 0.2
MOST_COMPARED = 100_000  # rows in which exclusions are sought
CELLS_AT_A_TIME = 2**16  # that are imputed, or that pass through the network


@keeps_columns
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
    guide: Guide
    network: TableRestorer
    temperature: float
    trust: float  # the share of the network's correction that unseen rows supported

    def accept(self, train: harness.Table) -> None:
        if (count := len(train.columns)) > MOST_COLUMNS:
            raise harness.UsageError(f"It takes {MOST_COLUMNS} columns, and this has {count:,}.")

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        (count, columns), bins = train.values.shape, Bins.of(train)
        train = tamed(train, bins.fences)
        updates, width, size = (
            round(np.interp(np.log(count), np.log(ROWS), one)) for one in (UPDATES, WIDTHS, BATCHES)
        )
        size = self.batch_size or min(size, max(MOST_CELLS // columns, 32))
        updates = math.ceil(self.epochs * count / size) if self.epochs else updates
        width = self.width or width // 16 * 16
        self.network = TableRestorer(columns, int(bins.counts.sum()), width, count)
        self.network.adopt(bins)
        self.guide = Guide.fitted(bins, train, ctx.rng)
        self._train(
            _folds(train[ctx.rng.permutation(count)], self.guide, ctx.rng), updates, size, ctx
        )

    def predict(self, table: harness.Table, ctx: harness.Context) -> Floats:
        bins = self.guide.bins
        shown = tamed(table, bins.fences)
        hidden, values = ~table.observed, shown.values.copy()
        cells = self.guide.cells(values, shown.observed, hidden)
        chances = softmax(_logits(self.network, cells, ctx), 1)
        column = hidden.nonzero()[1]
        # From the lowest bin: the chances sum to 1 only roughly, which an offset would magnify.
        lowest = bins.means[column, 0]
        means = lowest + (chances * (bins.means[column] - lowest[:, None])).sum(1)
        values[hidden] = np.where(bins.categorical[column], chances.argmax(1), means)
        return as_prediction(values, table)

    def sample(self, table: harness.Table, draws: int, ctx: harness.Context) -> Floats:
        return self._drawn(table, draws, self._tempered(self.network, ctx), ctx)

    def impute(self, train: harness.Table, count: int, ctx: harness.Context) -> Floats:
        """Complete the training table `count` times, each under tilts of its own."""
        bins, found = self.guide.bins, np.empty((count, *train.values.shape))
        tame, step = tamed(train, bins.fences), CELLS_AT_A_TIME // len(train.columns)
        # What the network has memorised of these rows would hide their residuals from the tilts.
        tempered = self._tempered(self.network.trusted(self.trust), ctx)
        exclusions = Exclusions.of(tame[ctx.rng.permutation(len(tame))[:MOST_COMPARED]], bins)

        def shared(cells: Cells) -> Singles:
            return exclusions.applied(tempered(cells), cells)

        tilts = drawn_tilts(shared, self.guide, tame, count, ctx)
        for values, own in zip(ctx.progress(found, "imputing"), tilts, strict=True):
            logits_of = partial(tilted, shared, own, bins)
            for rows in (np.s_[start : start + step] for start in range(0, len(train), step)):
                values[rows] = self._drawn(train[rows], 1, logits_of, ctx)[0]
        return found

    def save(self, folder: Path) -> None:
        store(self.network, folder)
        rest = {"mean": self.guide.mean, "precision": self.guide.precision}
        numbers = {"temperature": np.array([self.temperature]), "trust": np.array([self.trust])}
        save_file(vars(self.guide.bins) | rest | numbers, Path(folder, FILE))

    def load(self, folder: Path) -> None:
        state = load_file(Path(folder, FILE))
        mean, precision = state.pop("mean"), state.pop("precision")
        self.temperature = state.pop("temperature").item()
        self.trust = state.pop("trust", np.ones(1)).item()
        self.guide = Guide(Bins(**state), mean, precision)
        self.network = restore(TableRestorer, folder).eval()
        self.network.adopt(self.guide.bins)

    def _train(self, folds: list[Fold], updates: int, size: int, ctx: harness.Context) -> None:
        """Train without a few rows, judge the network on those, and then finish on all."""
        network, rate = self.network.to(ctx.device), self.learning_rate
        first, count = folds[0], sum(len(fold.rows) for fold in folds)
        held = min(count // FOLDS, MOST_HELD_OUT)
        unseen, rest = Fold(first.rows[:held], first.guide), Fold(first.rows[held:], first.guide)
        exercises = batches([fold for fold in (rest, *folds[1:]) if len(fold.rows)], size, ctx)
        taken = 0.0
        for share in STAGES if count < STAGED_BELOW and not self.epochs else [1]:
            corrector.train(network, exercises, math.ceil(share * updates), rate, ctx)
            taken += share
            self.trust = earned_trust(network, unseen, ctx) if held else 0.0
            if self.trust < LEAST_TRUST:
                break
        if not self.trust:  # the guide is used alone, so every fold can judge it
            self.network = network.trusted(0)
            self.temperature = calibrated(self.network, folds, ctx)
            return
        self.temperature = COOLING * calibrated(network, [unseen], ctx)
        last, rate = math.ceil(LAST_SHARE * updates), min(LAST_SHARE / taken, 0.5) * rate
        corrector.train(network, batches(folds, size, ctx), last, rate, ctx)

    def _tempered(self, network: TableRestorer, ctx: harness.Context) -> Logits:
        return lambda cells: _logits(network, cells, ctx) / self.temperature

    def _drawn(
        self, table: harness.Table, draws: int, logits_of: Logits, ctx: harness.Context
    ) -> Floats:
        """Draw a row's next cell in each pass, or several if it has more than there are passes."""
        bins = self.guide.bins
        tame = tamed(table, bins.fences)
        values, shown = np.tile(tame.values, (draws, 1)), np.tile(tame.observed, (draws, 1))
        times, uniform, donor = ctx.rng.random((3, *values.shape))
        turns, counts = np.where(shown, 2, times).argsort(1).argsort(1), (~shown).sum(1)[:, None]
        turns = np.where(shown, -1, turns * counts.clip(0, self.steps) // counts.clip(1))
        for turn in range(turns.max() + 1):
            due = turns == turn
            rows, column = due.any(1), due.nonzero()[1]
            logits = logits_of(self.guide.cells(values[rows], shown[rows], due[rows]))
            drawn = (softmax(logits, 1).cumsum(1) < uniform[due][:, None]).sum(1)
            drawn = np.minimum(drawn, bins.counts[column] - 1)
            values[due] = bins.donors[column, drawn, (donor[due] * DONORS).astype(int)]
            shown |= due
        return as_prediction(values.reshape(draws, *table.values.shape), table)


@torch.no_grad()
def _logits(network: TableRestorer, cells: Cells, ctx: harness.Context) -> Singles:
    """Return the logits of the wanted cells. The device holds only some rows at a time."""
    network, step = network.to(ctx.device), CELLS_AT_A_TIME // cells.shown.shape[1]
    passes = zip(*(field.split(step) for field in cells), strict=True)
    return np.concatenate(
        [network(Cells(*(one.to(ctx.device) for one in part))).cpu().numpy() for part in passes]
    )


def _folds(train: harness.Table, whole: Guide, rng: np.random.Generator) -> list[Fold]:
    """Split a small table, so that each row meets a guide fitted without it, as new rows will."""
    if not 2 * FOLDS <= len(train) < FOLDED_BELOW * len(train.columns):
        return [Fold(train, whole)]
    numbers = np.arange(len(train)) * FOLDS // len(train)
    return [
        Fold(train[numbers == one], Guide.fitted(whole.bins, train[numbers != one], rng))
        for one in range(FOLDS)
    ]
