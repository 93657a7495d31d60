"""A Gaussian copula of a table, fitted by EM, with a slot for each category."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

import harness

from ..shared import normal
from ..shared.fences import tamed
from ..shared.slots import Floats, Slots, as_draws, as_prediction
from .margins import Margin, looks_normal

# The trial fits that choose between a column's two margins.
TRIAL_ROWS, TRIAL_ROUNDS = 2000, 10
TRIAL_CELLS, TRIAL_SHARE = 20_000, 0.2  # that are asked about, and the share of them that is hidden
LEVELS = (np.arange(16) + 0.5) / 16  # of the quantiles that are scored


@dataclass(frozen=True)
class Copula:
    """One Gaussian over the scores of a table's numbers and the slots of its categories."""

    slots: Slots
    margins: dict[int, Margin]  # by column. A column without one is as its slots have it.
    mean: NDArray[Any]  # (slot,)
    precision: NDArray[Any]

    @classmethod
    def fitted(cls, train: harness.Table, ridge: float, rng: np.random.Generator) -> Self:
        slots = Slots.of(train)
        train = tamed(train, slots.fences)
        return cls.with_margins(train, slots, _chosen_margins(train, slots, ridge, rng), ridge, rng)

    @classmethod
    def with_margins(
        cls,
        train: harness.Table,
        slots: Slots,
        margins: dict[int, Margin],
        ridge: float,
        rng: np.random.Generator,
        rounds: int = normal.MOST_ROUNDS,
    ) -> Self:
        """Fit the Gaussian alone, to the scores that these slots and margins give."""
        rows = train[rng.permutation(len(train))[: normal.enough_rows(len(slots.columns))]]
        scores = _scores(rows, slots, margins)
        return cls(slots, margins, *normal.expectation_maximisation(*scores, ridge, rng, rounds))

    def bootstrapped(self, train: harness.Table, ridge: float, rng: np.random.Generator) -> Self:
        """Return the copula with its Gaussian fitted again, to a bootstrap sample of the rows."""
        if (telling := train.observed.any(1)).any():  # blank rows only slow EM down
            train = train[telling]
        count = min(len(train), normal.enough_rows(len(self.mean)))
        scores = _scores(train[rng.integers(len(train), size=count)], self.slots, self.margins)
        start = self.mean, self.precision
        mean, precision = normal.expectation_maximisation(*scores, ridge, rng, start=start)
        return replace(self, mean=mean, precision=precision)

    def predict(self, table: harness.Table) -> Floats:
        centres, deviations = self._moments(table)
        values, starts = self.slots.decode(centres), self.slots.starts
        for at, margin in self.margins.items():
            cells = (hidden := ~table.observed[:, at]), starts[at]
            values[hidden, at] = margin.mean(centres[cells], deviations[cells])
        return as_prediction(values, table)

    def sample(self, table: harness.Table, draws: int, rng: np.random.Generator) -> Floats:
        """Draw each category by its expected slots, and then the numbers given the categories."""
        uniform = rng.random((draws, *table.values.shape))
        centres = self._moments(table)[0][None].repeat(draws, 0)
        chosen = as_prediction(self.slots.decode(centres, uniform), table)
        known = np.tile(table.observed | (self.slots.sizes > 0), (draws, 1))
        given = table.holding(np.concatenate(chosen), known)
        scores, observed = _scores(given, self.slots, self.margins)
        noise = rng.standard_normal(scores.shape)
        for part in normal.conditionals(scores - self.mean, observed, self.precision):
            jitter = 1e-12 * np.eye(part.places.shape[1])  # the padding is 0
            white = np.take_along_axis(noise[part.rows], part.places, 1)[..., None]
            shaped = np.linalg.cholesky(part.covariances + jitter) @ white
            scores[part.rows] = self.mean + part.filled + part.scattered(shaped[..., 0])
        values, starts = self.slots.decode(scores), self.slots.starts
        for at, margin in self.margins.items():
            values[:, at] = margin.restored(scores[:, starts[at]])
        return as_draws(values, given).reshape(uniform.shape)

    def errors(self, truth: harness.Table, shown: harness.Table) -> Floats:
        """Return each column's quantile loss, summed over the cells that only `truth` knows."""
        (centres, deviations), errors = self._moments(shown), np.zeros(len(truth.columns))
        for at, margin in self.margins.items():
            rows, slot = truth.observed[:, at] & ~shown.observed[:, at], self.slots.starts[at]
            scores = centres[rows, slot, None] + deviations[rows, slot, None] * ndtri(LEVELS)
            misses = truth.values[rows, at, None] - margin.restored(scores)
            errors[at] = (misses * (LEVELS - (misses < 0))).sum() / self.slots.scales[at]
        return errors

    def state(self) -> dict[str, NDArray[Any]]:
        """Return all that was learned, as named arrays."""
        state = vars(self.slots) | {"mean": self.mean, "precision": self.precision}
        for at, margin in self.margins.items():
            state |= {f"{name}.{at}": knots for name, knots in vars(margin).items()}
        return {name: np.ascontiguousarray(array) for name, array in state.items()}

    @classmethod
    def from_state(cls, state: dict[str, NDArray[Any]]) -> Self:
        slots = Slots(**{one.name: state[one.name] for one in fields(Slots) if one.name in state})
        margins = {
            at: Margin(state[f"forward.{at}"], state[f"backward.{at}"])
            for at in range(len(slots.sizes))
            if f"forward.{at}" in state
        }
        return cls(slots, margins, state["mean"], state["precision"])

    def _moments(self, table: harness.Table) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation of each score, by (row, slot)."""
        scores, observed = _scores(table, self.slots, self.margins)
        variances = np.empty_like(scores)
        for part in normal.conditionals(scores - self.mean, observed, self.precision):
            scores[part.rows] = self.mean + part.filled
            variances[part.rows] = part.scattered(part.covariances.diagonal(0, 1, 2))
        return scores, np.sqrt(variances)


def _scores(
    table: harness.Table, slots: Slots, margins: dict[int, Margin]
) -> tuple[Floats, harness.Mask]:
    """Return the values on the Gaussian's scale, and the mask: each (row, slot)."""
    (scores, observed), starts = slots.encode(table), slots.starts
    for at, margin in margins.items():
        scores[:, starts[at]] = margin.scored(table.values[:, at])
    return scores * observed, observed


def _chosen_margins(
    train: harness.Table, slots: Slots, ridge: float, rng: np.random.Generator
) -> dict[int, Margin]:
    """Return a ranked or a straight margin for each number, whichever restores hidden cells best.

    Ranks suit a skewed column, but they bend a linear relation, such as a total with its parts.
    """
    ranked, straight = {}, {}
    for at in np.flatnonzero(slots.sizes == 0).tolist():
        known = (
            train.values[train.observed[:, at], at] if train.observed[:, at].any() else np.zeros(1)
        )
        if len(np.unique(known)) <= 2:  # a straight margin would never draw a rare 1
            ranked[at] = straight[at] = Margin.ranked(known)
        else:
            straight[at] = Margin.straight(known, slots.fences[:, at])
            ranked[at] = straight[at] if looks_normal(known) else Margin.ranked(known)
    if all(ranked[at] is straight[at] for at in ranked):
        return ranked
    rows = train[rng.permutation(len(train))[:TRIAL_ROWS]]
    truth = rows[np.resize(np.arange(len(rows)), max(TRIAL_CELLS // len(rows.columns), 200))]
    shown = truth.keep(rng.random(truth.values.shape) > TRIAL_SHARE)

    def errors(margins: dict[int, Margin]) -> Floats:
        model = Copula.with_margins(rows, slots, margins, ridge, rng, TRIAL_ROUNDS)
        return model.errors(truth, shown)

    of_ranked, of_straight = errors(ranked), errors(straight)
    mixed = {at: (straight if of_straight[at] < of_ranked[at] else ranked)[at] for at in ranked}
    totals = [of_ranked.sum(), errors(mixed).sum(), of_straight.sum()]
    return [ranked, mixed, straight][np.argmin(totals)]
