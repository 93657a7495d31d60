"""The parameters that each imputation of `masked-diffusion` has to itself.

A *tilt* adds to the network's logits for one column: a constant for each bin, and a term that is
linear in the row's other cells. It is a generalised linear model with the network as its offset,
fitted to the column's known cells under the weights of a Bayesian bootstrap (Rubin). So it gives
back the shares and slopes that the network's regularisation shrinks, and it varies between
imputations as much as the data leave those in doubt.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import ndtri, softmax

import harness

from .bins import Bins, Floats, Singles
from .guide import Guide
from .table_restorer import FARTHEST, Cells

Logits = Callable[[Cells], Singles]  # by (wanted cell, bin)

MOST_CELLS = 2_000_000  # of the rows that tilts are fitted to
CELLS_AT_A_TIME = 2**15
MOST_GROUPS = 32  # of columns that are hidden together, each for one pass over the rows
MOST_CATEGORIES = 200  # the commonest, among the features
SLOPE_PRECISION, BIN_PRECISION = 2.0, 1.0  # of the priors. The first is for each feature.
# Of a row's weight. The Bayesian bootstrap has 1, which omits the doubt about the network itself.
WEIGHT_VARIANCE = 1.6
LEAST_SPREAD = 0.2  # of a number's normal score, as a unit of its slopes
MOST_ITERATIONS, TOLERANCE = 50, 0.05  # the second is in standard errors


@dataclass(frozen=True)
class Tilt:
    """What one imputation adds to the logits of one column."""

    constants: Singles  # (bin,)
    slopes: Singles  # (feature, direction)
    scores: Singles | None  # (1, bin), a number's one direction. Each category has its own.

    def logits(self, features: Singles) -> Singles:
        pulls = features @ self.slopes
        return self.constants + (pulls if self.scores is None else pulls * self.scores)


def features_of(cells: Cells, bins: Bins) -> Singles:
    """Return each row's numbers or the guide's guesses at them, and its known categories."""
    column, category = bins.commonest(bins.categorical, MOST_CATEGORIES)
    ones = (cells.places.numpy()[:, column] == category) - bins.shares[column, category]
    numbers = cells.centres.numpy()[:, ~bins.categorical].clip(-FARTHEST, FARTHEST)
    return np.hstack([numbers, 2 * ones * cells.shown.numpy()[:, column]], dtype=np.float32)


def tilted(logits_of: Logits, tilts: dict[int, Tilt], bins: Bins, cells: Cells) -> Singles:
    """Return the logits of the wanted cells, with each column's tilt added."""
    logits, features = logits_of(cells), features_of(cells, bins)
    row, column = cells.wanted.numpy().nonzero()
    for at, tilt in tilts.items():
        own = column == at
        logits[own, : bins.counts[at]] += tilt.logits(features[row[own]])
    return logits


def drawn_tilts(
    logits_of: Logits,
    guide: Guide,
    train: harness.Table,
    count: int,
    ctx: harness.Context,
) -> list[dict[int, Tilt]]:
    """Return for each of `count` imputations a tilt for every column that has hidden cells."""
    bins = guide.bins
    columns = np.flatnonzero(~train.observed.all(0) & (bins.counts > 1))
    train = train[ctx.rng.permutation(len(train))[: MOST_CELLS // len(train.columns)]]
    weights = ctx.rng.gamma(1 / WEIGHT_VARIANCE, WEIGHT_VARIANCE, (count, len(train)))
    truth, found = bins.indices(train.values), {}
    groups = [columns[start::MOST_GROUPS] for start in range(min(len(columns), MOST_GROUPS))]
    for group in ctx.progress(groups, "tilting"):
        wanted = train.observed & np.isin(np.arange(len(train.columns)), group)
        if not (rows := wanted.any(1)).any():
            continue
        features, logits = _answers(logits_of, guide, train[rows], wanted[rows])
        for at in group[wanted[:, group].any(0)].tolist():
            known, size = wanted[:, at], bins.counts[at]
            regression = Regression(
                logits[wanted.nonzero()[1] == at, :size],
                features[known[rows]],
                truth[known, at],
                None if bins.categorical[at] else bins.shares[at, :size],
            )
            found[at] = [
                regression.fitted(one[known].astype(np.float32), ctx.rng) for one in weights
            ]
    return [{at: tilts[number] for at, tilts in found.items()} for number in range(count)]


def _answers(
    logits_of: Logits, guide: Guide, table: harness.Table, wanted: harness.Mask
) -> tuple[Singles, Singles]:
    """Hide the wanted cells, and return each row's features and each such cell's logits."""
    features, logits, step = [], [], CELLS_AT_A_TIME // len(table.columns)
    size = guide.bins.counts[wanted.any(0)].max()
    for rows in (np.s_[start : start + step] for start in range(0, len(table), step)):
        cells = guide.cells(table.values[rows], table.observed[rows] & ~wanted[rows], wanted[rows])
        features.append(features_of(cells, guide.bins))
        logits.append(logits_of(cells)[:, :size].copy())
    return np.concatenate(features), np.concatenate(logits)


class Regression:
    """The known cells of one column, prepared so that many tilts can be fitted to them.

    Args:
        offsets: (cell, bin): the network's logits.
        features: (cell, feature).
        truth: (cell,): the right bin.
        shares: (bin,): how often a number falls in each. None for categories.
    """

    def __init__(
        self,
        offsets: Singles,
        features: Singles,
        truth: NDArray[np.intp],
        shares: Floats | None,
    ) -> None:
        self.offsets, self.truth, self.scores = offsets, truth, None
        chances = softmax(offsets, 1)
        of_bins = variances = chances * (1 - chances)
        if shares is not None:
            scores = ndtri(shares.cumsum() - shares / 2).astype(np.float32)
            variances = (chances @ scores**2 - (chances @ scores) ** 2).clip(0)[:, None]
            unit = max(float(variances.mean()) ** 0.5, LEAST_SPREAD)
            self.scores, variances = scores[None] / unit, variances / unit**2
        # On these axes, and in units of their standard errors, the terms are nearly independent.
        self.centre = features.mean(0)
        features = features - self.centre
        self.axes = np.linalg.eigh(features.T * variances.sum(1) @ features)[1]
        self.features = features @ self.axes
        information = np.append(of_bins.sum(0), np.square(self.features).T @ variances)
        self.precisions = np.full(len(information), SLOPE_PRECISION * features.shape[1])
        self.precisions[: offsets.shape[1]] = BIN_PRECISION
        self.errors = (information + self.precisions) ** -0.5

    def fitted(self, weights: Singles, rng: np.random.Generator) -> Tilt:
        """Return the likeliest tilt for cells with these weights.

        The prior's centre is drawn from the prior, so that what no cell informs is in doubt too.
        """
        centre = rng.standard_normal(len(self.errors)) / np.sqrt(self.precisions)
        right = np.arange(len(self.truth)), self.truth

        def loss(scaled: Floats) -> tuple[float, Floats]:
            terms = scaled * self.errors
            logits = self.offsets + self._tilt(terms).logits(self.features)
            logits -= logits.max(1, keepdims=True)
            totals = (residuals := np.exp(logits)).sum(1)
            residuals *= (weights / totals)[:, None]
            residuals[right] -= weights
            along = residuals if self.scores is None else residuals @ self.scores.T
            pull = self.precisions * (terms - centre)
            gradient = np.append(residuals.sum(0), self.features.T @ along) + pull
            misfit = (weights * (np.log(totals) - logits[right])).sum(dtype=float)
            return misfit + pull @ (terms - centre) / 2, gradient * self.errors

        options = {"maxiter": MOST_ITERATIONS, "gtol": TOLERANCE, "ftol": 0}
        best = minimize(loss, 0 * centre, jac=True, method="L-BFGS-B", options=options).x
        rotated = self._tilt(best * self.errors)
        constants = rotated.logits(-self.centre[None] @ self.axes)[0]
        return Tilt(constants, self.axes @ rotated.slopes, self.scores)

    def _tilt(self, terms: Floats) -> Tilt:
        constants, slopes = np.split(terms.astype(np.float32), [self.offsets.shape[1]])
        return Tilt(constants, slopes.reshape(self.features.shape[1], -1), self.scores)
