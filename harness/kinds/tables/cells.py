"""One column's cells as they are stored, before anything is decided about them."""

import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..reading import number_or_text
from .notation import numbers
from .scales import Floats
from .schema import Mark

Flags = NDArray[np.bool_]
TEXT = "string[pyarrow]"


class Cells:
    """A column's cells. The work is done on its distinct values, with an entry for each.

    Attributes:
        stored: (row,): the cells themselves.
        distinct: The distinct values, in the order in which they appear.
        index: (row,): where each cell is among those.
        counts: How many records have each.
        typed: Each as a number if it is stored as one, or else NaN.
        texts: Each as trimmed text. A stored number has only its label, if the file gives one.
        empty: True for those that hold nothing.
    """

    def __init__(self, stored: pd.Series, labels: Mapping[Any, str] | None = None) -> None:
        self.stored = stored
        try:
            self.index, distinct = pd.factorize(stored, use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # lists and the like
            self.index, distinct = pd.factorize(stored.map(str), use_na_sentinel=False)
        self.distinct = pd.Series(distinct)
        self.counts = np.bincount(self.index)
        self.typed, texts = _numbers_and_texts(self.distinct)
        if labels:
            texts = self.distinct.map(labels).astype(TEXT).fillna(texts)
        self.texts = texts.str.strip()
        self.empty: Flags = self.texts.eq("").to_numpy(bool) & np.isnan(self.typed)
        self._numbers: dict[str, Floats] = {}

    def discount(self, rows: Flags) -> None:
        """Leave these rows, which are no records, out of the counts."""
        self.counts = np.bincount(self.index[~rows], minlength=len(self.distinct))

    def numbers(self, decimal: str) -> Floats:
        """Return each value as a number, or NaN. Only text depends on the decimal mark."""
        if decimal not in self._numbers:
            written = numbers(self.texts, decimal)
            self._numbers[decimal] = np.where(np.isnan(self.typed), written, self.typed)
        return self._numbers[decimal]

    def names(self, among: Flags) -> list[str]:
        """Return what some of the values are called as categories."""
        pairs = zip(self.texts[among], self.distinct[among], strict=True)
        return [name_of(text or value) for text, value in pairs]

    def among(self, words: Iterable[str]) -> Flags:
        """Return which values are one of these words, in any case."""
        return self._lower.isin(list(words)).to_numpy(bool)

    def matching(self, pattern: str) -> Flags:
        """Return which values are text that fits a regular expression."""
        return self.texts.str.fullmatch(pattern).to_numpy(bool)

    def marked(self, marks: Iterable[Mark], decimal: str) -> Flags:
        """Return which values are one of these marks. A number matches however it is spelled."""
        found = np.zeros(len(self.distinct), bool)
        for mark in marks:
            if isinstance(mark, str):
                found |= self.texts.eq(mark.strip()).to_numpy(bool) & bool(mark.strip())
            if not isinstance(number := number_or_text(mark), str):
                found |= (self.numbers(decimal) == number) | self.among([str(number)])
        return found

    def known(self, gaps: Iterable[Mark] | None, decimal: str) -> Flags:
        """Return which values are no gaps, given the marks of those."""
        return ~(self.empty | self.marked(gaps or (), decimal))

    @cached_property
    def has_commas(self) -> bool:
        return bool(self.texts.str.contains(",", regex=False).any())

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest number that the column's type can hold."""
        if (dtype := self.stored.dtype).kind not in "iu":
            return -np.inf, np.inf
        held = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        return max(held.min, -(2**53)), min(held.max, 2**53)

    @cached_property
    def _lower(self) -> pd.Series:
        return self.texts.str.lower()


def name_of(value: Any) -> str:
    """Return what a value is called as a category: 1.0 is 1, and an accent has one encoding."""
    if _is_number(value):
        return str(value) if isinstance(value, Integral) else f"{float(value):z.15g}"
    return unicodedata.normalize("NFC", str(value).strip())


def has_fractions(values: Floats) -> bool:
    """Return whether any finite value is not whole."""
    return bool((values[np.isfinite(values)] % 1).any())


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _numbers_and_texts(values: pd.Series) -> tuple[Floats, pd.Series]:
    """Part the values that are stored as numbers from the others."""
    if values.dtype.kind in "iuf":
        return values.to_numpy(float, na_value=np.nan), pd.Series("", values.index, TEXT)
    typed = np.full(len(values), np.nan)
    if isinstance(values.dtype, pd.StringDtype):
        return typed, values.astype(TEXT).fillna("")
    values = values.astype(object)
    are_numbers = np.array([_is_number(value) for value in values], bool)
    typed[are_numbers] = values[are_numbers].astype(float)
    return typed, values.map(str).astype(TEXT).mask(are_numbers | values.isna(), "")
