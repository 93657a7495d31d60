"""What each column is: numbers, integers, categories, or something that is only carried along."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import UsageError
from ...support.files.names import words
from ..images.images import Mask
from ..reading import number_or_text
from .column import Column
from .limits import MOST_CATEGORIES
from .notation import DATE, NUMBERS, WITH_UNIT, WORDS, numbers

BLANKS, SIGNS = {"", "?"}, {"none", "-", "--", ".", "#div/0!", "#value!", "#num!"}
FEWEST_TELLING = 20  # distinct values. Fewer do not show that a column is an identifier.
SENTENCE = 5  # words
NAMES_OF_IDENTIFIERS = {"id", "uuid", "index", "idx", "key", "unnamed"}
MOST_DIGITS = 15  # a longer integer does not survive as a float


@dataclass
class Habits:
    """What a whole table shows about the way it was written."""

    marks: set[str] = field(default_factory=set)  # decimal marks that some column must have
    gaps: set[str] = field(default_factory=set)  # what stands for a gap beyond doubt

    @property
    def mark(self) -> str:
        """The decimal mark to write."""
        return max(self.marks, default=".")

    def note(self, column: "Stored") -> None:
        if len(column.readings) == 1:
            self.marks.update(column.readings)
        self.gaps.update(column.lower[column.blank | (column.numeric & ~column.filled)])


@dataclass(frozen=True)
class Parsed:
    """A column that is modelled."""

    column: Column
    values: NDArray[np.float64]  # NaN for a gap
    stored: NDArray[Any] | None = None  # each category as the file holds it
    mark: str = "."


@dataclass(eq=False)
class Stored:
    """One column's cells. All the work is done on its distinct values."""

    name: str
    cells: pd.Series
    missing: Sequence[float | str]
    category: bool  # by the user's word or the file's
    typed: bool

    def __post_init__(self) -> None:
        cells = self.cells.astype(str) if self._is_nested() else self.cells
        self.codes, self.distinct = pd.factorize(cells, use_na_sentinel=False)
        self.texts = pd.Series(self.distinct, dtype=object).astype("string[pyarrow]")
        self.texts = self.texts.mask(pd.isna(self.distinct), "").str.strip()
        self.lower = self.texts.str.lower()
        self.blank = self.lower.isin(BLANKS).to_numpy()
        self.marked = self.texts.isin([m for m in self.missing if isinstance(m, str)]).to_numpy()
        self.filled = ~(self.blank | self.marked | self.lower.isin(WORDS | SIGNS).to_numpy())

    @cached_property
    def readings(self) -> dict[str, NDArray[np.float64]]:
        """The distinct values as numbers, by each decimal mark that explains the most of them."""
        found = {mark: numbers(self.texts, mark) for mark in NUMBERS}
        counts = {mark: np.isfinite(values).sum() for mark, values in found.items()}
        return {mark: found[mark] for mark in found if 0 < counts[mark] == max(counts.values())}

    @cached_property
    def numeric(self) -> bool:
        return any(np.isfinite(one[self.filled]).all() for one in self.readings.values())

    def parsed(self, habits: Habits) -> Parsed | str:
        """The column, or why it is carried along."""
        if not self.filled.any():
            return "no value"
        if self.numeric:
            return self._numbers(habits)
        if not self.category:
            if reason := self._why_no_category():
                return reason
            self._refuse_stray_words()
        known = ~(self.blank | self.marked | self._words_for_gaps(habits))
        names = self.texts.str.normalize("NFC")
        if not self.category:
            self._refuse_two_spellings(names[known].drop_duplicates())
        return self._categories(names.to_numpy(object), known, habits.mark)

    def _numbers(self, habits: Habits) -> Parsed | str:
        marks = [mark for mark in self.readings if mark in habits.marks] or list(self.readings)
        first, last = self.readings[marks[0]], self.readings[marks[-1]]
        if not np.array_equal(first, last, equal_nan=True):
            doubtful = self.texts[np.isfinite(first) & (first != last)].iloc[0]
            if "," in doubtful or habits.marks:
                raise UsageError(
                    f"In the column {self.name}, {doubtful} may have decimals or thousands. "
                    "Save it without marks between the thousands, and with a decimal point."
                )
        gaps = [mark for mark in self.missing if not isinstance(mark, str)]
        known = self.filled & ~np.isin(first, gaps)
        if not known.any():
            return "no value"
        whole = bool((first[known] % 1 == 0).all())
        if self.category:
            names = np.array([f"{value:.15g}" for value in first], object)
            return self._categories(names, known, habits.mark)
        values = np.where(known, first, np.nan)[self.codes]
        if whole and self._is_identifier(values[~np.isnan(values)]):
            return "identifier"
        return Parsed(
            Column(self.name, "integer" if whole else "number"),
            values,
            mark=marks[0] if len(marks) == 1 else habits.mark,
        )

    def _categories(self, names: NDArray[Any], known: Mask, mark: str) -> Parsed:
        categories, first, index = np.unique(names[known], return_index=True, return_inverse=True)
        if len(categories) > MOST_CATEGORIES:
            raise UsageError(
                f"The column {self.name} has {len(categories):,} categories, and the limit is "
                f"{MOST_CATEGORIES}. Merge some, or give --ignore {self._quoted}."
            )
        values = np.full(len(names), np.nan)
        values[known] = index
        stored = np.asarray(self.distinct, object)[known][first]
        column = Column(self.name, "category", tuple(categories))
        return Parsed(column, values[self.codes], stored, mark)

    def _is_identifier(self, values: NDArray[np.float64]) -> bool:
        distinct, named = np.unique(values), words(self.name)
        if abs(distinct).max() >= 10**MOST_DIGITS or named[-1:] == ["id"] or named[:1] == ["id"]:
            return True
        if len(distinct) < max(0.9 * len(values), FEWEST_TELLING):
            return False
        counts = (np.diff(values) == 1).mean() > 0.9
        # Serial numbers share their first digit, and measured amounts hardly ever do.
        leads = np.array(
            [str(int(value))[0] for value in abs(distinct[:: len(distinct) // 500 + 1])]
        )
        serial = distinct[0] >= 10**5 and np.unique_counts(leads).counts.max() > 0.9 * len(leads)
        return bool(counts or serial or NAMES_OF_IDENTIFIERS.intersection(named))

    def _why_no_category(self) -> str | None:
        texts = self.texts[self.filled]
        if texts.str.fullmatch(DATE).mean() > 0.9:
            return "dates"
        if len(texts) > 3 and texts.str.count(r"\s+").median() >= SENTENCE - 1:
            return "free text"
        mostly_distinct = len(texts) > max(self.filled[self.codes].sum() / 2, FEWEST_TELLING)
        if (mostly_distinct and not self._strays()) or words(self.name)[-1:] == ["id"]:
            united = texts.str.fullmatch(WITH_UNIT).mean() > 0.9
            return "numbers with a unit" if united else "identifier or text"
        return None

    def _strays(self) -> list[str]:
        """The few words in what is otherwise a column of numbers."""
        for values in self.readings.values():
            odd = self.filled & np.isnan(values)
            if self.filled.sum() >= max(4 * odd.sum(), FEWEST_TELLING / 2):
                return self.texts[odd].tolist()
        return []

    def _refuse_stray_words(self) -> None:
        for word in self._strays():
            raise UsageError(
                f"The column {self.name} has numbers, and also {word!r}. If that marks a gap, give "
                f"--missing-value={word!r}. Or give --category or --ignore {self._quoted}."
            )

    def _refuse_two_spellings(self, names: pd.Series) -> None:
        """Male and male are one category, but the genotypes AA and Aa are two."""
        plain = names.str.normalize("NFKC").str.casefold().str.removesuffix(".")
        for twice in plain[plain.duplicated()]:
            one, other, *_ = names[plain == twice]
            raise UsageError(
                f"The column {self.name} has both {one!r} and {other!r}. If they are one category, "
                f"spell them alike. If they are two, give --category {self._quoted}."
            )

    def _words_for_gaps(self, habits: Habits) -> Mask:
        """Among categories, NA may be North America."""
        found = self.lower.isin(WORDS).to_numpy()
        marked = [number_or_text(text) in self.missing for text in self.texts]
        if self.typed or self.blank.any() or not found.any():
            return np.array(marked)
        codes = self.texts[self.filled].str.fullmatch("[A-Z]{2,}").all()
        if codes and "na" not in habits.gaps and (self.texts.eq("NA") & ~self.marked).any():
            if not (habits.gaps or self.category):
                raise UsageError(
                    f"In the column {self.name}, NA may be a gap or a category. Give "
                    f"--missing-value NA or --category {self._quoted}."
                )
            found = found & self.texts.ne("NA").to_numpy(bool)
        return found | marked

    def _is_nested(self) -> bool:
        return self.cells.dtype == object and not all(map(pd.api.types.is_scalar, self.cells))

    @property
    def _quoted(self) -> str:
        return repr(self.name)
