"""One column's cells as they are stored, before anything is decided about them."""

import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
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
        self.typed, self._labels = _stored_numbers(self.distinct), labels
        self.empty: Flags = np.isnan(self.typed)
        self._numbers: dict[str, Floats] = {}
        # Numbers and times are not turned into text until that is needed, since it takes long.
        self._has_text = bool(labels) or self.distinct.dtype.kind not in "iufmM"
        if self._has_text:
            self.empty &= np.asarray(self.texts.array == "", bool)
        else:
            self._numbers = dict.fromkeys(".,", self.typed)
            if self.distinct.dtype.kind in "mM":
                self.empty = self.distinct.isna().to_numpy()

    @cached_property
    def texts(self) -> pd.Series:
        """Each value as trimmed text. A stored number has only its label, if the file gives one."""
        texts = _stored_texts(self.distinct, self.typed)
        if self._labels:
            texts = self.distinct.map(self._labels).astype(TEXT).fillna(texts)
        return texts.str.strip()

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
        if not among.any():
            return []
        pairs = zip(self.texts.array[among], self.distinct.array[among], strict=True)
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
        return self._has_text and bool(self.texts.str.contains(",", regex=False).any())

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


def _stored_numbers(values: pd.Series) -> Floats:
    """Return each value that is stored as a number, and NaN for the others."""
    if values.dtype.kind in "iuf":
        return values.to_numpy(float, na_value=np.nan)
    if isinstance(values.dtype, pd.StringDtype) or values.dtype.kind in "mM":
        return np.full(len(values), np.nan)
    return np.array([value if _is_number(value) else np.nan for value in values], float)


def _are_plain_times(times: pa.Array) -> bool:
    """Return whether they are whole seconds with no zone, which Arrow spells as Python does."""
    if not pa.types.is_timestamp(times.type) or times.type.tz:
        return False
    return times.cast(pa.timestamp("s"), safe=False).cast(times.type).equals(times)


def _stored_texts(values: pd.Series, typed: Floats) -> pd.Series:
    """Return the text of each value, which is empty for a gap and for a stored number."""
    if values.dtype.kind in "iuf":
        return pd.Series("", values.index, TEXT)
    if isinstance(values.dtype, pd.StringDtype):
        return values.astype(TEXT).fillna("")
    if values.dtype.kind == "M" and _are_plain_times(times := pa.array(values)):
        return pd.Series(times.cast(pa.timestamp("s")).cast(pa.string()), dtype=TEXT).fillna("")
    pairs = zip(values.astype(object), np.isnan(typed) & np.asarray(values.notna()), strict=True)
    return pd.Series([str(value) if is_text else "" for value, is_text in pairs], dtype=TEXT)
