"""`masked-diffusion` for series: networks give each cell's law, and a Gaussian joins them."""

import math
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from safetensors.numpy import load_file, save_file

import harness

from ..shared.autoregression.fitted import Autoregression, Guess, Marginals, sample_of
from ..shared.autoregression.process import Conditional
from ..shared.neural.storage import restore, store
from ..shared.neural.training import Epochs, MuonRate
from ..shared.options import Positive
from ..shared.slots import Floats
from .series_clues import Clues, Informant, Surroundings
from .series_restorer import CHANCES, KNOTS, Committee, corrected
from .series_training import BATCH, Exercises, train_on

FILE = "series.safetensors"

# By the number of known cells, with the values between them interpolated on a logarithmic scale.
CELLS = 300, 5000, 60_000, 1_000_000
UPDATES = 15, 70, 260, 450  # of each network
WIDTHS = 32, 48, 64, 80
DROPOUTS = 0.3, 0.1, 0.0, 0.0

CELLS_AT_A_TIME = 2**13


class SeriesDiffusion(harness.Model):
    """A network that corrects a Gaussian's guess at each hidden cell of a series."""

    width: Annotated[
        Positive | None, Meta(description="Features. By default, more cells get more of them.")
    ] = None
    epochs: Epochs = None
    learning_rate: MuonRate = 0.02

    handles = (harness.Series,)
    gaussian: Autoregression
    informant: Informant
    committee: Committee

    def accept(self, train: harness.Series) -> None:
        Autoregression.accept(train)

    def fit(self, train: harness.Series, ctx: harness.Context) -> None:
        """Fit the Gaussian, train the networks on what it misses, and see how far to trust them."""
        self.gaussian = Autoregression.fitted(train, ctx)
        sample = sample_of(train, ctx.rng).for_testing()
        self.informant = Informant.of(self.gaussian, sample)
        known = max(int(sample.observed.sum()), 1)
        usual, width, dropout = (
            np.interp(np.log(known), np.log(CELLS), one) for one in (UPDATES, WIDTHS, DROPOUTS)
        )
        updates = math.ceil(self.epochs * known / BATCH if self.epochs else usual)
        exercises = Exercises.of(self.gaussian, self.informant, sample, updates * BATCH, ctx)
        sizes = exercises.clues.features.shape[1], len(self.informant.usual)
        self.committee = Committee(*sizes, self.width or round(width / 16) * 16, float(dropout))
        train_on(self.committee.to(ctx.device), exercises, updates, self.learning_rate, ctx)

    def predict(self, series: harness.Series, ctx: harness.Context) -> Floats:
        guess, conditional = self.gaussian.conditioned(series)
        return self.gaussian.predict(guess, self._marginals(guess, conditional, ctx))

    def sample(self, series: harness.Series, draws: int, ctx: harness.Context) -> Floats:
        guess, conditional = self.gaussian.conditioned(series)
        drawn = (conditional.draw(ctx.rng)[0] for _ in range(draws))
        return self.gaussian.completed(guess, self._marginals(guess, conditional, ctx), drawn)

    def impute(self, train: harness.Series, count: int, ctx: harness.Context) -> Floats:
        """Each completion has a Gaussian of its own. They all share the networks."""
        guess, conditional = self.gaussian.conditioned(train)
        marginals = self._marginals(guess, conditional, ctx)
        del conditional  # before each imputation makes its own
        return self.gaussian.completed(
            guess, marginals, self.gaussian.imputations(train, count, ctx)
        )

    def save(self, folder: Path) -> None:
        self.gaussian.save(Path(folder))
        store(self.committee, folder)
        state = {name: np.ascontiguousarray(one) for name, one in vars(self.informant).items()}
        save_file(state, Path(folder, FILE))

    def load(self, folder: Path) -> None:
        self.gaussian = Autoregression.load(Path(folder))
        self.informant = Informant(**load_file(Path(folder, FILE)))
        self.committee = restore(Committee, folder).eval()

    @torch.no_grad()
    def _marginals(self, guess: Guess, conditional: Conditional, ctx: harness.Context) -> Marginals:
        around = Surroundings(self.informant, guess, conditional)
        committee = self.committee.to(ctx.device)
        (rows, slots), coding = (~guess.known).nonzero(), self.gaussian.coding
        quantiles, means = np.zeros((len(rows), len(KNOTS)), np.float32), np.zeros(len(rows))
        centres = guess.means[rows, slots]
        for first in range(0, len(rows), CELLS_AT_A_TIME):
            part = slice(first, first + CELLS_AT_A_TIME)
            clues = around.clues(rows[part], slots[part])
            columns = coding.slots.columns[slots[part]]
            there = Clues(*(torch.tensor(one, device=ctx.device) for one in clues))
            found, logits = corrected(committee(there), there)
            quantiles[part] = found.cpu().numpy() * clues.units[:, None]
            numbers = coding.restored(centres[part, None] + quantiles[part], columns[:, None])
            mean = numbers[:, 0] + (numbers - numbers[:, :1]) @ CHANCES
            means[part] = np.where(coding.sizes[columns] > 0, logits.sigmoid().cpu().numpy(), mean)

        def scores(normal: Floats) -> Floats:
            places = np.interp(normal, KNOTS, np.arange(len(KNOTS)))
            below, cells = places.astype(int).clip(max=len(KNOTS) - 2), np.arange(len(places))
            low, high = quantiles[cells, below], quantiles[cells, below + 1]
            return centres + low + (places - below) * (high - low)

        return Marginals(lambda: means, scores)
