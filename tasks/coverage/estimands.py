"""What is estimated from each sample: means, shares of categories and of pairs, and slopes."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import harness

from ..metrics import Floats

SORTS = ("means", "shares", "pairs", "slopes")
MOST_OF_A_SORT = 200
PREDICTORS = 3
LEAST_ROWS = 20  # expected on either side of a share. With fewer, no normal interval holds.
LEAST_EIGENVALUE = 0.05  # of the correlations within a regression: below it, they are collinear
FURTHEST = 4  # on the population's `scales`, so that a wild cell has little leverage


class Variable(NamedTuple):
    """A column's number, or 1 where the column has a category and 0 elsewhere."""

    column: int
    category: int | None = None


class Estimands:
    """The quantities that samples of one size can estimate, chosen from the population alone.

    Attributes:
        sorts: (estimand,): the sort of each.
        columns: (estimand, column): True for the columns that it depends on.
        truth: (estimand,): its value in the population.
        errors: (estimand,): its standard error in a whole sample.
    """

    def __init__(self, population: harness.Table, size: int, rng: np.random.Generator) -> None:
        self._scales, self._least = population.scales, LEAST_ROWS / size
        values = self._measured(population.values, population.categorical)
        self._categorical = population.categorical
        numbers, categories = self._variables(values)
        pairs = self._common_pairs(values, categories)
        averaged = [(one,) for one in numbers], [(one,) for one in categories], pairs
        chosen = [_some(products, MOST_OF_A_SORT, rng) for products in averaged]
        self._products = list(itertools.chain(*chosen))
        # A column of categories enters a regression as its commonest one.
        commonest = {one.column: one for one in reversed(categories)}
        self._regressions = _regressions(values, [*numbers, *commonest.values()], rng)
        slopes = [variables for variables in self._regressions for _ in variables[1:]]
        self.sorts = np.repeat(SORTS, [*map(len, chosen), len(slopes)])
        if not len(self.sorts):
            raise harness.UsageError(
                f"In samples of {size} rows, no column varies enough to estimate anything. "
                "Give a larger --train-limit."
            )
        self.columns = np.zeros((len(self.sorts), len(population.columns)), bool)
        for used, variables in zip(self.columns, [*self._products, *slopes], strict=True):
            used[[one.column for one in variables]] = True
        self.truth, variances, _ = self.estimate(population)
        self.errors = np.sqrt(variances * len(population) / size)

    def estimate(self, table: harness.Table) -> Floats:
        """Return (3, estimand): the estimates, their variances and their degrees of freedom.

        Each is from the rows in which all of its columns are known.
        """
        values = self._measured(table.values, self._categorical)
        known = np.asfortranarray(table.observed)

        def read(variables: Sequence[Variable]) -> Floats:
            rows = known[:, [one.column for one in variables]].all(1)
            return _read(values, variables).compress(rows, 1)

        means = [_mean(read(variables).prod(0)) for variables in self._products]
        return np.hstack([*means, *(_slopes(read(variables)) for variables in self._regressions)])

    def _measured(self, values: Floats, categorical: harness.Mask) -> Floats:
        numbers = self._scales.measured(values).clip(-FURTHEST, FURTHEST)
        return np.asfortranarray(np.where(categorical, values, numbers))

    def _is_common(self, share: float) -> bool:
        return self._least <= share <= 1 - self._least

    def _variables(self, values: Floats) -> tuple[list[Variable], list[Variable]]:
        """Return the numbers that vary, and each column's common categories, commonest first."""
        numbers, categories = [], []
        for column, cells in enumerate(values.T):
            distinct, counts = np.unique(cells, return_counts=True)
            shares = counts / len(cells)
            if self._categorical[column]:
                # The share of the second of two categories says nothing new.
                order = np.argsort(-shares, kind="stable")[: 1 if len(shares) == 2 else None]
                common = (at for at in order if self._is_common(shares[at]))
                categories += [Variable(column, int(distinct[at])) for at in common]
            elif shares.max() <= 1 - self._least:
                numbers.append(Variable(column))
        return numbers, categories

    def _common_pairs(
        self, values: Floats, categories: list[Variable]
    ) -> list[tuple[Variable, ...]]:
        indicators = _read(values, categories)
        shares = indicators @ indicators.T / len(values)
        return [
            (categories[one], categories[other])
            for one, other in itertools.combinations(range(len(categories)), 2)
            if self._is_common(shares[one, other])
        ]


def _read(values: Floats, variables: Sequence[Variable]) -> Floats:
    """Return (variable, row)."""
    found = np.empty((len(variables), len(values)))
    for own, (column, category) in zip(found, variables, strict=True):
        own[:] = values[:, column] if category is None else values[:, column] == category
    return found


def _some[T](items: Sequence[T], most: int, rng: np.random.Generator) -> list[T]:
    return [items[at] for at in np.sort(rng.permutation(len(items))[:most])]


def _regressions(
    values: Floats, variables: list[Variable], rng: np.random.Generator
) -> list[tuple[Variable, ...]]:
    """Give each outcome its strongest predictor and others at random. The outcome comes first."""
    if len(variables) < 2:
        return []
    correlations, found = np.asarray(np.corrcoef(_read(values, variables))), []
    for outcome in _some(range(len(variables)), MOST_OF_A_SORT // PREDICTORS, rng):
        chosen = [outcome]
        by_strength = np.argsort(-abs(correlations[outcome]), kind="stable")
        for candidates, length in (by_strength, 2), (rng.permutation(by_strength), 1 + PREDICTORS):
            for candidate in candidates:
                if len(chosen) < length and _are_distinct(correlations, [*chosen, candidate]):
                    chosen.append(candidate)
        found.append(tuple(variables[at] for at in chosen))
    return [regression for regression in found if len(regression) > 1]


def _are_distinct(correlations: Floats, chosen: list[int]) -> bool:
    return bool(np.linalg.eigvalsh(correlations[np.ix_(chosen, chosen)])[0] > LEAST_EIGENVALUE)


def _mean(values: Floats) -> Floats:
    count, freedom = max(len(values), 1), max(len(values) - 1, 1)
    mean = values.sum() / count
    return np.array([[mean], [np.square(values - mean).sum() / count / freedom], [freedom]])


def _slopes(variables: Floats) -> Floats:
    """Regress the first of (variable, row) on the others, by least squares.

    Real residuals have no constant variance, so the variances are MacKinnon and White's HC3.
    """
    outcome, design = variables[0], np.vstack([np.ones(variables.shape[1]), variables[1:]])
    weights = np.linalg.pinv(design @ design.T, hermitian=True) @ design
    coefficients, leverages = weights @ outcome, (weights * design).sum(0)
    residuals = (outcome - coefficients @ design) / (1 - leverages).clip(1e-6)
    freedom = np.full(len(design), max(len(outcome) - len(design), 1))
    return np.stack([coefficients, np.square(weights * residuals).sum(1), freedom])[:, 1:]
