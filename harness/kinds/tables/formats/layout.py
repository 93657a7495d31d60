"""Finds the header among the first rows of a text file or a worksheet."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from ....errors import UsageError
from ..notation import is_gap, is_number
from ..schema import Layout

SAMPLED = 1000  # rows that say what a column holds
MOST_HEADER_LINES = 4

Row = Sequence[Any]


def with_header(stated: Layout, rows: Mapping[int, Row], width: int) -> Layout:
    """Return the layout with a header, given the first rows that are not blank, by their lines.

    Without a header, any titles are skipped.
    """
    skip = stated.skip or ()
    if stated.header is not None:
        if stated.header and stated.header not in rows:
            raise UsageError(f"The schema has header = {stated.header}, and no row starts there.")
        return stated.but(skip=skip)
    lines = [line for line in rows if line not in skip]
    if len(lines) < 2:
        raise UsageError("It has no rows.")
    start, is_header = _start([rows[line] for line in lines], width)
    if is_header:
        return stated.but(header=lines[start], skip=skip)
    return stated.but(header=0, skip=tuple(sorted([*skip, *lines[:start]])))


def _start(rows: Sequence[Row], width: int) -> tuple[int, bool]:
    """Return the first row that is no title, and whether it is a header."""

    def is_title(row: Row) -> bool:
        return len(row) != width or (not is_gap(row[0]) and all(cell == "" for cell in row[1:]))

    def is_header(at: int) -> bool:
        return _is_header(rows[at], [row for row in rows[at + 1 :] if len(row) == width])

    start = next((at for at, row in enumerate(rows) if not is_title(row)), 0)
    if is_header(start):
        # A line that names only groups of columns is a title too, if the next names them all.
        for at in range(start, min(start + MOST_HEADER_LINES, len(rows) - 1)):
            if len(rows[at]) == width and "" not in rows[at][1:]:
                names = not any(is_gap(cell) or is_number(cell) for cell in rows[at][1:])
                return (at if at > start and names and is_header(at) else start), True
        return start, True
    if start and len(rows[start - 1]) == width - 1:  # R leaves out the name of its row names
        return start - 1, True
    # Without a header, a row of full width in which only a number is known is data.
    while start and len(rows[start - 1]) == width and is_number(rows[start - 1][0]):
        start -= 1
    return start, False


def _is_header(first: Row, below: Sequence[Row]) -> bool:
    columns = [{cell for cell in cells if not is_gap(cell)} for cells in zip(*below, strict=True)]
    pairs = [(top, cells) for top, cells in zip(first, columns, strict=False) if not is_gap(top)]
    numeric = [top for top, cells in pairs if cells and 2 * sum(map(is_number, cells)) > len(cells)]
    numbered = [str(top) for top, _ in pairs] == list(map(str, range(len(pairs))))  # by pandas
    if (numbered and len(pairs) > 2) or not all(map(is_number, numeric)):
        return True
    words = [top in cells for top, cells in pairs if not is_number(top)]
    if not numeric:
        return 2 * sum(words) <= len(words) - 1
    # Numbers that count up are years, or number the columns from 0.
    counts = [int(top) for top in numeric if str(top).isdecimal()]
    steps = {after - before for before, after in pairwise(counts)}
    named = len(counts) == len(numeric) and steps == {1} and not any(words)
    return named and (counts[0] == 0 or counts[0] > 1000)
