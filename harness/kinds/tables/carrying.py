"""Says why a column is only carried along: copied by `fill`, and never modelled."""

import numpy as np

from ...support.files.names import words
from .cells import Cells, Flags
from .notation import DATE, WITH_UNIT
from .scales import Floats

FEWEST_TELLING = 20  # distinct values. Fewer do not show that a column is an identifier.
SENTENCE = 5  # words
MOST = 0.9  # of the values
ROW_NAMES = {"index", "idx", "key", "uuid", "unnamed 0", "rownames", "row names"}
DAYS = 20_000, 60_000  # as Excel counts them, from 1954 to 2064
UNITS = "numbers with a unit"
LONG = 1e15, 1e20  # an integer between them has lost digits as a float, and is hardly an amount


def why_numbers_are_carried(name: str, values: Floats, has_gaps: bool) -> str | None:
    """Return the reason for a column of integers, given its known cells in their order."""
    distinct = np.unique(values)
    if _is_called_id(name) or LONG[0] <= abs(distinct).max() < LONG[1]:
        return "identifier"
    if {"date", "day"} & set(words(name)) and DAYS[0] < distinct[0] <= distinct[-1] < DAYS[1]:
        return "dates"
    if len(distinct) < max(MOST * len(values), FEWEST_TELLING):
        return None
    if (np.diff(values) == 1).mean() > MOST or " ".join(words(name)) in ROW_NAMES:
        return "identifier"
    # Serial numbers share their first digit, and have no gaps.
    first_digits = [f"{value:.0f}"[0] for value in distinct[:: len(distinct) // 500 + 1]]
    share_one = np.unique_counts(first_digits).counts.max() > MOST * len(first_digits)
    return "identifier" if distinct[0] >= 10**5 and share_one and not has_gaps else None


def why_texts_are_carried(name: str, cells: Cells, known: Flags) -> str | None:
    """Return the reason for a column that would otherwise have categories."""
    texts = cells.texts[known]
    if texts.str.fullmatch(DATE).mean() > MOST:
        return "dates"
    if len(texts) > 3 and texts.str.count(r"\s+").median() >= SENTENCE - 1:
        return "free text"
    if len(texts) > max(cells.counts[known].sum() / 2, FEWEST_TELLING) or _is_called_id(name):
        have_units = texts.str.fullmatch(WITH_UNIT).mean() > MOST
        return UNITS if have_units else "identifier or text"
    return None


def _is_called_id(name: str) -> bool:
    return "id" in words(name)[:1] + words(name)[-1:]
