"""Makes the folds on which `fill` checks a model of a table."""

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...contract.fillable import Fold
from ...contract.filler import Gaps
from .resembling import cells_to_hide
from .table import Table

WANTED, ENOUGH = 400, 60  # checked cells of a column: in one fold, and to need no further one
MOST_FOLDS = 3
SPARED = 0.2  # of a column's known cells, which one fold hides at most
MOST_PARTNERS, MOST_LEARNED = 5000, 30_000  # rows
MOST_HELD_OUT = 2000  # rows of --train
WILD = 4.1  # on a column's scale, about 25 deviations. Such a cell would decide its check.


def own_folds(table: Table, gaps: Mask) -> list[Fold]:
    """Return folds that each learn from the table itself, less the cells that they check."""
    rng = np.random.default_rng(0)
    rows = _some_rows(gaps, MOST_LEARNED, rng)
    table, gaps = table[rows], gaps[rows]
    partners, folds = table[:MOST_PARTNERS], list[Fold]()
    free, allowed = _tame(partners, table), (SPARED * table.observed.sum(0)).astype(np.intp)
    counts, compared = np.zeros(gaps.shape[1], np.intp), _some_rows(gaps, MOST_PARTNERS, rng)
    while len(folds) < MOST_FOLDS and (gaps.any(0) & (counts < ENOUGH) & free.any(0)).any():
        hidden = cells_to_hide(
            table[compared], gaps[compared], partners, free, WANTED - counts, allowed, rng
        )
        if not (checked := hidden & free).any():
            break
        train = table.keep(~np.pad(hidden, [(0, len(table) - len(partners)), (0, 0)]))
        folds.append(Fold(train[train.observed.any(1)], [_gaps(partners, hidden, checked)]))
        free, counts = free & ~checked, counts + checked.sum(0)
    return folds


def taught_folds(table: Table, gaps: Mask, taught: Table) -> list[Fold]:
    """Return one fold that learns from other rows, but for a fixed part of them.

    It checks the table's own cells, and where those are too few, cells of that part.
    """
    rng = np.random.default_rng(0)
    order, count = rng.permutation(len(taught)), min(len(taught) // 5, MOST_HELD_OUT)
    held, train = taught[order[:count]], taught[order[count : count + MOST_LEARNED]]
    rows = _some_rows(gaps, MOST_PARTNERS, rng)
    table, gaps = table[rows], gaps[rows]
    unseen, checks = table[~_are_among(table, train)], list[Gaps]()
    counts = np.zeros(gaps.shape[1], np.intp)
    for partners, wanted in (unseen, WANTED), (held, ENOUGH):
        free, allowed = _tame(partners, taught), partners.observed.sum(0) // 2
        hidden = cells_to_hide(table, gaps, partners, free, wanted - counts, allowed, rng)
        if (checked := hidden & free).any():
            checks.append(_gaps(partners, hidden, checked))
            counts += checked.sum(0)
        if partners is unseen:
            rest = unseen.keep(~hidden)
    # The floor is the table's own histogram, so that it shows up training data that is unlike it.
    has_own = len(rest) >= ENOUGH and np.all(rest.observed.any(0) | ~gaps.any(0))
    return [Fold(train, checks, rest if has_own else None)] if checks else []


def _some_rows(gaps: Mask, most: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Return up to so many rows in a random order, and some more if a column's gaps are rare."""
    order = rng.permutation(len(gaps))
    rare = np.flatnonzero(gaps[order[:most]].sum(0) < ENOUGH)
    more = [order[most:][gaps[order[most:], at]][:ENOUGH] for at in rare]
    return np.concatenate([order[:most], np.unique(np.concatenate([order[:0], *more]))])


def _tame(rows: Table, reference: Table) -> Mask:
    """Return the known cells that are not wild."""
    return rows.observed & (rows.categorical | (abs(reference.scales.measured(rows.values)) < WILD))


def _gaps(partners: Table, hidden: Mask, checked: Mask) -> Gaps:
    rows = np.flatnonzero(checked.any(1))
    return Gaps(partners[rows].keep(~hidden[rows]), checked[rows], partners.values[checked])


def _are_among(rows: Table, others: Table) -> Mask:
    """Return the rows for which one of the others has the same value in every known cell."""
    both = np.concatenate([rows.values, np.where(others.observed, others.values, np.inf)])
    rng, hashes = np.random.default_rng(0), np.empty(both.shape)
    for at, column in enumerate(both.T):  # whole numbers so small that their sums are exact
        distinct, places = np.unique(column, return_inverse=True)
        hashes[:, at] = rng.integers(2**42, size=len(distinct))[places]
    patterns, pattern_of = np.unique(rows.observed, axis=0, return_inverse=True)
    found = np.zeros(len(rows), bool)
    for number, known in enumerate(patterns):
        own = np.flatnonzero(pattern_of == number)
        found[own] = np.isin(hashes[own] @ known, hashes[len(rows) :] @ known)
    return found
