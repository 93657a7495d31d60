"""Finds known cells that resemble a table's gaps, so that a model can be checked on them.

A row with a gap is paired with one that knows the cell, and was as likely to lack it. That second
row then loses all that the first one lacks.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from .scales import Floats
from .table import Table

MOST_CATEGORIES = 12  # of a column, whose rows are told apart from its others
TELLING = 2.5  # standard errors, from which a value is taken to say something of a gap
UNLIKE = 3  # the cost of a partner that lacks all the other cells, beside 1 for each deviation
MOST_PAIRS = 3000


@dataclass(frozen=True)
class Propensities:
    """For each column, a sum of the other columns that rises with the chance of a gap in it."""

    table: Table
    weights: Floats  # (feature, column)

    @classmethod
    def of(cls, table: Table, gaps: Mask) -> "Propensities":
        features, sources = _features(table, table)
        features = (features - features.mean(0)) / (deviations := features.std(0).clip(1e-9))
        marks = (gaps - gaps.mean(0)) / gaps.std(0).clip(1e-9)
        correlations = features.T @ marks / len(table)
        telling = abs(correlations) * len(table) ** 0.5 > TELLING
        weights = correlations * telling * (sources[:, None] != np.arange(gaps.shape[1]))
        weights /= (features @ weights).std(0).clip(1e-9)
        return cls(table, weights / deviations[:, None])

    def __call__(self, rows: Table) -> Floats:
        """Return (row, column), in standard deviations. It is 0 where gaps come at random."""
        return _features(rows, self.table)[0] @ self.weights


def cells_to_hide(
    table: Table,
    gaps: Mask,
    partners: Table,
    free: Mask,
    wanted: NDArray[np.intp],
    allowed: NDArray[np.intp],
    rng: np.random.Generator,
) -> Mask:
    """Return which known cells of the partners to hide.

    Args:
        table: Rows with gaps, among others.
        gaps: (row, column): its gaps.
        partners: The rows that may lose cells.
        free: (partner, column): their cells that are worth checking.
        wanted: (column,): how many of those to hide.
        allowed: (column,): how many cells the partners can spare.
        rng: Chooses the rows with gaps, and settles ties.
    """
    propensities = Propensities.of(table, gaps)
    own, theirs = propensities(table), propensities(partners)
    hidden, unused = np.zeros(free.shape, bool), np.ones(len(partners), bool)
    lacking, spare = np.where(gaps.any(0), wanted, 0), allowed.copy()
    unknown = (~partners.observed).astype(np.float32) * UNLIKE / gaps.shape[1]
    for _ in range(MOST_PAIRS):
        if not (open_ := np.flatnonzero((lacking > 0) & (spare > 0))).size:
            break
        column = open_[lacking[open_].argmax()]
        if not (candidates := np.flatnonzero(unused & free[:, column])).size:
            lacking[column] = 0
            continue
        row = rng.choice(np.flatnonzero(gaps[:, column]))
        holes = gaps[row]
        costs = np.square(theirs[:, holes] - own[row, holes]).mean(1) + unknown @ ~holes
        costs += UNLIKE * partners.observed[:, holes & (spare <= 0)].sum(1)
        partner = candidates[(costs[candidates] + rng.random(len(candidates)) / 20).argmin()]
        hidden[partner], unused[partner] = holes & partners.observed[partner], False
        lacking -= hidden[partner] & free[partner]
        spare -= hidden[partner]
    return hidden


def _features(rows: Table, reference: Table) -> tuple[Floats, NDArray[np.intp]]:
    """Return numbers for each row, with an indicator for each category, and each one's column."""
    measured, parts = reference.scales.measured(rows.values) * rows.observed, []
    for at, unordered in enumerate(rows.unordered):
        if unordered:
            known = reference.values[reference.observed[:, at], at].astype(int)
            shares = np.bincount(known, minlength=1) / max(len(known), 1)
            common = np.argsort(-shares, kind="stable")[:MOST_CATEGORIES]
            parts.append(
                ((rows.values[:, [at]] == common) - shares[common]) * rows.observed[:, [at]]
            )
        else:
            parts.append(measured[:, [at]])
    return np.hstack(parts), np.arange(len(parts)).repeat([part.shape[1] for part in parts])
