"""How gaps, numbers and dates are spelled in text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .scales import Floats

# The usual marks of a gap, in lower case.
ALWAYS = {"?", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
WORDS = {"na", "n/a", "nan", "null", "#n/a", "<na>"}  # which may also be categories
SIGNS = {"-", "--", ".", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")}  # in numbers
USUAL = ALWAYS | WORDS | SIGNS | {"none"}

_NUMBER = r"[+-]?((\d+|[1-9]\d{0,2}(GROUP\d{3})+)(MARK\d*)?|MARK\d+)([eE][+-]?\d+)?"
NUMBERS = {  # by the decimal mark
    ".": _NUMBER.replace("MARK", r"\.").replace("GROUP", "[, \u00a0\u202f]"),
    ",": _NUMBER.replace("MARK", ",").replace("GROUP", "[. \u00a0\u202f]"),
}
ANY_NUMBER = re.compile("|".join(NUMBERS.values()), re.ASCII)
CODE = r"0\d+|\d{16,}"  # digits that a number would not keep
WITH_UNIT = r"[+-]?([$€£¥] ?[\d.,]+|[\d.,]+ ?[^\d\s.,]{1,6})"
_TIME = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm]|Z|[+-]\d\d:?\d\d)?"
_DAY = r"\d{1,4}[-/. ](\d{1,2}|[A-Z][a-z]{2,8})[-/. ]\d{1,4}|[A-Z][a-z]{2,8} \d{1,2}, \d{4}"
DATE = rf"({_DAY}|\d{{4}}-[01]\d)([T ]{_TIME})?|{_TIME}"


def is_gap(cell: Any) -> bool:
    """Return whether a cell is empty, or holds one of the usual marks."""
    text = str(cell).strip().lower()
    return not text or text in USUAL


def is_number(cell: Any) -> bool:
    """Return whether a cell is a number with either decimal mark."""
    return bool(ANY_NUMBER.fullmatch(str(cell).strip()))


def numbers(texts: pd.Series, decimal: str) -> Floats:
    """Return each text as a number with this decimal mark, or NaN."""
    fits = texts.str.fullmatch(NUMBERS[decimal]).to_numpy(bool)
    plain = texts[fits].str.replace(f"[^0-9eE\\-{decimal}]", "", regex=True).str.replace(",", ".")
    values = np.full(len(texts), np.nan)
    values[fits] = plain.astype("float64[pyarrow]").to_numpy(float)
    return values
