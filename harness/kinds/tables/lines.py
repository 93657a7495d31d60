"""Finds the lines that may be no records: further headers, notes and totals."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from .cells import Cells, Flags
from .doubts import Doubt, listed
from .formats.sheets import Sheet
from .notation import ALWAYS, USUAL, WORDS, is_number
from .scales import Floats

EDGE = 3  # rows at either end that are looked at. A mean or a count may follow the totals.
FEWEST_TERMS = 10  # fewer add up to another cell by chance
ROUNDING = 1e-3  # a spreadsheet adds up more digits than it saves

Rows = NDArray[np.intp]


def odd_lines(sheet: Sheet, kept: Rows, columns: Sequence[Cells]) -> Iterator[Doubt]:
    """Yield a doubt for each sort of odd line. The columns hold the sheet's `kept` rows."""
    records = np.flatnonzero(~blank_rows(columns))
    if len(records) <= 2 * EDGE:
        return
    numbers = [_numbers(cells) for cells in columns]
    found = {"holds the totals of the other rows": _totals(columns, numbers, records)}
    if not sheet.typed:
        sorts = np.array([_sorts(*pair) for pair in zip(columns, numbers, strict=True)]).T
        found["looks like a further header"] = _odd_run(sorts, records[:EDGE], 2)
        found["looks like a note"] = _notes(columns, sorts, records[::-1][:EDGE])
        found["repeats the header"] = _repeated_headers(columns, sheet.headings)
    for what, rows in found.items():
        if lines := sorted(sheet.lines[kept[rows]].tolist()):
            others = f" (also {listed(lines[1:])})" if lines[1:] else ""
            question = f"Line {lines[0]} of {sheet.name} {what}{others}."
            yield Doubt(f"{question} If it is a record, take it out of skip.", {"skip": lines})


def blank_rows(columns: Sequence[Cells]) -> Flags:
    """Return (row,): True where every cell is empty."""
    return np.all([cells.empty[cells.index] for cells in columns], 0)


def _numbers(cells: Cells) -> Floats:
    """Return the distinct values as numbers, by the decimal mark that explains more of them."""
    marks = ".," if cells.has_commas else "."
    return min(map(cells.numbers, marks), key=lambda values: np.isnan(values).sum())


def _sorts(cells: Cells, numbers: Floats) -> NDArray[np.int8]:
    """Return (row,): how much a cell speaks for a header or a note, or -1 if it is data."""
    are_numbers, is_gap = ~np.isnan(numbers), cells.empty | cells.among(ALWAYS | WORDS)
    is_lone = (cells.counts <= EDGE) & ~are_numbers
    known = cells.counts[~(is_gap | cells.among(USUAL))].sum()
    if cells.counts[are_numbers].sum() > known / 2:
        sorts = np.where(are_numbers, -1, 2 * is_lone)
    elif len(cells.counts) < known / 4:
        sorts = np.where(cells.counts == 1, 1, -1)
    else:
        sorts = np.zeros(len(numbers))
    return np.where(is_gap, 0, sorts).astype(np.int8)[cells.index]


def _odd_run(sorts: NDArray[np.int8], rows: Rows, least: int) -> list[int]:
    """Return the first of these rows, for as long as they have odd cells and no data."""
    return list(takewhile(lambda row: sorts[row].min() >= 0 and sorts[row].sum() >= least, rows))


def _notes(columns: Sequence[Cells], sorts: NDArray[np.int8], last: Rows) -> list[int]:
    """Return the last rows, for as long as each has one cell, which is no data."""

    def is_note(row: int) -> bool:
        return sum(not cells.empty[cells.index[row]] for cells in columns) == 1

    return _odd_run(sorts, np.array(list(takewhile(is_note, last)), np.intp), 1)


def _repeated_headers(columns: Sequence[Cells], headings: Sequence[str] | None) -> list[int]:
    if not headings or all(map(is_number, filter(None, headings))):
        return []
    pairs = zip(columns, headings, strict=True)
    same = [cells.texts.eq(heading).to_numpy(bool)[cells.index] for cells, heading in pairs]
    return np.flatnonzero(np.all(same, 0)).tolist()


def _totals(columns: Sequence[Cells], numbers: Sequence[Floats], records: Rows) -> list[int]:
    """Return a first row that adds up those below, or a late one that adds up those above.

    The rows after a late one are summaries too.
    """
    pairs = zip(columns, numbers, strict=True)
    values = [own[cells.index[records]] for cells, own in pairs if not np.isnan(own).all()]
    last = range(len(records) - EDGE, len(records))
    first = records[:1].tolist() if _adds_up(values, 0, np.s_[1:]) else []
    return first + next(
        (records[at:].tolist() for at in last if _adds_up(values, at, np.s_[:at])), []
    )


def _adds_up(columns: Sequence[Floats], row: int, others: slice) -> bool:
    """Return whether at least half of a row's numbers are the sums of their columns."""

    def is_sum(column: Floats) -> bool:
        terms = column[others][abs(column[others]) > 0]
        return bool(
            len(terms) >= FEWEST_TERMS
            and abs(column[row]) > abs(terms).max()
            and np.isclose(terms.sum(), column[row], ROUNDING, 0)
        )

    sums = [is_sum(column) for column in columns if np.isfinite(column[row])]
    return 2 * sum(sums) >= len(sums) > 0
