"""Guesses what the user and the file leave unsaid about one column: its gaps and its kind."""

from dataclasses import dataclass

import numpy as np

from .carrying import LONG, why_numbers_are_carried, why_texts_are_carried
from .cells import Cells, Flags, has_fractions, name_of
from .notation import ALWAYS, CODE, SIGNS, USUAL, WORDS
from .parsing import categories_of
from .scales import Floats
from .schema import CATEGORICAL, NUMERIC, Field, Kind, Mark

MOST_LEVELS = 7  # distinct integers, beside which a word such as None is one more level
NO_VALUE = "no value"  # why an empty column is carried


@dataclass(frozen=True)
class Evidence:
    """All that one column's field is inferred from. `infer` explains the attributes."""

    name: str
    cells: Cells
    stated: Field
    declared: Field
    decimal: str
    literal: bool

    @property
    def numbers(self) -> Floats:
        return self.cells.numbers(self.decimal)

    def known(self, gaps: tuple[Mark, ...] | None) -> Flags:
        return self.cells.known(gaps, self.decimal)


def guessed_field(column: Evidence) -> Field:
    """Return the column's whole field."""
    field = column.stated.over(column.declared)
    if field.kind == "carried" and not field.formula:
        return field.but(gaps=column.stated.gaps, categories=None)
    if column.stated.gaps is None:
        field = field.but(gaps=_gaps(column, field) or None)
    known = column.known(field.gaps)
    kind = field.kind or _kind(column, field, known)
    if reason := _why_carried(column, kind, known):
        return field.but(kind="carried", reason=reason, categories=None)
    field = field.but(kind=kind)
    if kind in CATEGORICAL:
        return field.but(categories=categories_of(column.cells, field, column.decimal))
    return field


def _gaps(column: Evidence, field: Field) -> tuple[Mark, ...]:
    """Return the declared and the usual marks that occur. Fewer are usual among words."""
    cells = column.cells
    declared = tuple(one for one in field.gaps or () if cells.marked([one], column.decimal).any())
    known = column.known(declared)
    others = known & ~cells.among(USUAL)
    if field.categories or field.kind in NUMERIC or _holds_amounts(column, others):
        marks = USUAL
    elif not np.isnan(column.numbers[others]).any():
        marks = ALWAYS | WORDS | SIGNS
    else:
        marks = ALWAYS if column.literal else ALWAYS | WORDS
    found = dict.fromkeys(cells.texts[known & cells.among(marks)])
    return (*declared, *(mark for mark in found if name_of(mark) not in (field.categories or ())))


def _kind(column: Evidence, field: Field, known: Flags) -> Kind:
    numbers = column.numbers[known]
    are_whole = not has_fractions(numbers)
    are_codes = are_whole and column.cells.matching(CODE)[known].any()
    are_words = np.isnan(numbers).any() and not _holds_amounts(column, known)
    if (are_codes or are_words) and not (field.bounds or field.formula):
        return "category"
    are_huge = (abs(numbers[np.isfinite(numbers)]) >= LONG[1]).any()  # so that any float is whole
    return "integer" if are_whole and not are_huge else "number"


def _holds_amounts(column: Evidence, known: Flags) -> bool:
    """Return whether most cells are numbers, and these are too many or too fine to be levels."""
    counts, finite = column.cells.counts, known & np.isfinite(column.numbers)
    are_levels = finite.sum() <= MOST_LEVELS and not has_fractions(column.numbers[finite])
    return bool(counts[finite].sum() > counts[known].sum() / 2 and not are_levels)


def _why_carried(column: Evidence, kind: Kind, known: Flags) -> str | None:
    cells, has_gaps = column.cells, bool(column.cells.counts[~known].any())
    if not known.any():
        return NO_VALUE
    if column.stated.but(gaps=None).said():
        return None
    if has_gaps and known.sum() == 1:
        return "one value and gaps"  # as of a tick box, in which every gap would get a tick
    if kind == "category" and not column.declared.kind:
        return why_texts_are_carried(column.name, cells, known)
    if kind == "integer":
        values = np.where(known, column.numbers, np.nan)[cells.index]
        return why_numbers_are_carried(column.name, values[np.isfinite(values)], has_gaps)
    return None
