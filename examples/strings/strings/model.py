from typing import Annotated

import numpy as np
from msgspec import Meta

import harness

from .kind import Strings


class Chain(harness.Model):
    """A Markov chain: each symbol depends on the one before it."""

    handles = (Strings,)
    smoothing: Annotated[float, Meta(gt=0, description="Imagined pairs of each sort.")] = 0.5

    def fit(self, train: Strings, ctx: harness.Context) -> None:
        known = train.observed[:, :-1] & train.observed[:, 1:]
        counts = np.full([len(train.alphabet)] * 2, self.smoothing)
        np.add.at(counts, (train.values[:, :-1][known], train.values[:, 1:][known]), 1)
        self.steps = counts / counts.sum(1, keepdims=True)

    def sample(self, strings: Strings, draws: int, ctx: harness.Context) -> np.ndarray:
        # (string, position, symbol): how well each symbol explains all that is known from there on
        fits = np.where(strings.observed[..., None], np.eye(len(self.steps))[strings.values], 1)
        for at in reversed(range(fits.shape[1] - 1)):
            fits[:, at] *= fits[:, at + 1] @ self.steps.T
            fits[:, at] /= fits[:, at].sum(1, keepdims=True)
        uniform = ctx.rng.random((draws, *strings.values.shape, 1))
        drawn = np.zeros(uniform.shape[:-1], int)
        for at in range(fits.shape[1]):
            totals = (fits[:, at] * (self.steps[drawn[..., at - 1]] if at else 1)).cumsum(-1)
            drawn[..., at] = (totals <= uniform[:, :, at] * totals[..., -1:]).sum(-1)
        return drawn
