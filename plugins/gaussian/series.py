"""`gaussian` for series."""

from pathlib import Path

import harness

from ..shared.autoregression.fitted import Autoregression
from ..shared.slots import Floats


class SeriesGaussian(harness.Model):
    """An autoregression over all columns, conditioned exactly on both the past and the future."""

    handles = (harness.Series,)
    gaussian: Autoregression

    def accept(self, train: harness.Series) -> None:
        Autoregression.accept(train)

    def fit(self, train: harness.Series, ctx: harness.Context) -> None:
        self.gaussian = Autoregression.fitted(train, ctx)

    def predict(self, series: harness.Series, ctx: harness.Context) -> Floats:
        guess, _ = self.gaussian.conditioned(series)
        return self.gaussian.predict(guess, self.gaussian.marginals(guess))

    def sample(self, series: harness.Series, draws: int, ctx: harness.Context) -> Floats:
        guess, conditional = self.gaussian.conditioned(series)
        drawn = (conditional.draw(ctx.rng)[0] for _ in range(draws))
        return self.gaussian.completed(guess, self.gaussian.marginals(guess), drawn)

    def impute(self, train: harness.Series, count: int, ctx: harness.Context) -> Floats:
        guess = self.gaussian.conditioned(train)[0]
        drawn = self.gaussian.imputations(train, count, ctx)
        return self.gaussian.completed(guess, self.gaussian.marginals(guess), drawn)

    def save(self, folder: Path) -> None:
        self.gaussian.save(Path(folder))

    def load(self, folder: Path) -> None:
        self.gaussian = Autoregression.load(Path(folder))
