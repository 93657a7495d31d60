"""Where a table starts among the rows of a file, and whether it has a header."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from .notation import is_gap, is_number

SAMPLED = 1000  # rows that say what a column holds

Row = Sequence[Any]


def start_of(rows: Sequence[Row], width: int) -> tuple[int, bool]:
    """The first row that is no title, and whether it is a header. No row may be blank."""

    def is_title(row: Row) -> bool:
        return len(row) != width or (not is_gap(row[0]) and all(cell == "" for cell in row[1:]))

    start = next((at for at, row in enumerate(rows) if not is_title(row)), 0)
    if _is_header(rows[start], [row for row in rows[start + 1 :] if len(row) == width]):
        return start, True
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
