"""What the text of a cell can stand for."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

BLANKS = {"", "?"}
# Gaps in a column of numbers. Among categories, only the first kind may be.
WORDS = {"na", "n/a", "nan", "null", "#n/a", "<na>"}
SIGNS = {"none", "-", "--", ".", "#div/0!", "#value!", "#num!"}

_NUMBER = r"[+-]?((\d+|[1-9]\d{0,2}(GROUP\d{3})+)(MARK\d*)?|MARK\d+)([eE][+-]?\d+)?"
NUMBERS = {  # by the decimal mark
    ".": _NUMBER.replace("MARK", r"\.").replace("GROUP", "[, \u00a0\u202f]"),
    ",": _NUMBER.replace("MARK", ",").replace("GROUP", "[. \u00a0\u202f]"),
}
ANY_NUMBER = re.compile("|".join(NUMBERS.values()), re.ASCII)
WITH_UNIT = r"[+-]?([$€£¥] ?[\d.,]+|[\d.,]+ ?[^\d\s.,]{1,6})"
_TIME = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm]|Z|[+-]\d\d:?\d\d)?"
_DAY = r"\d{1,4}[-/. ](\d{1,2}|[A-Z][a-z]{2,8})[-/. ]\d{1,4}|[A-Z][a-z]{2,8} \d{1,2}, \d{4}"
DATE = rf"({_DAY}|\d{{4}}-[01]\d)([T ]{_TIME})?|{_TIME}"


def is_gap(cell: Any) -> bool:
    return str(cell).strip().lower() in BLANKS | WORDS | SIGNS


def is_number(cell: Any) -> bool:
    return bool(ANY_NUMBER.fullmatch(str(cell).strip()))


def numbers(texts: pd.Series, mark: str) -> NDArray[np.float64]:
    """Each text as a number with this decimal mark, or NaN."""
    fits = texts.str.fullmatch(NUMBERS[mark]).to_numpy(bool)
    plain = texts[fits].str.replace(f"[^0-9eE+\\-{mark}]", "", regex=True).str.replace(",", ".")
    values = np.full(len(texts), np.nan)
    values[fits] = plain.to_numpy(object).astype(float)
    return values
