"""The doubts that a column's cells can raise about its field."""

import unicodedata

import numpy as np

from .carrying import UNITS
from .decimals import FEW
from .doubts import Doubt, listed
from .guessing import Evidence
from .limits import MOST_CATEGORIES
from .notation import WORDS
from .parsing import misfits
from .schema import NUMERIC, Field, spelled
from .sentinels import sentinels

MOST_MARKS = 3  # words among numbers. More are hardly all gaps.
COMMON = 0.2  # of the rows
CARRY = {"kind": "carried", "categories": None, "bounds": None, "formula": None}


def first_doubt(column: Evidence, field: Field, by_user: Field) -> Doubt | None:
    """Return a doubt, if there is one. Gaps that are stated `by_user` are not questioned."""
    if field.kind == "carried":
        question = "Its numbers have a unit. Move that to the header to have them modelled."
        return Doubt(question, CARRY) if field.reason == UNITS and not column.stated.kind else None
    if field.kind in NUMERIC:
        checks = [_words_among_numbers, _fractions]
        checks += [_sentinels] if by_user.gaps is None else []
    elif column.stated.over(column.declared).categories:
        checks = [_unlisted_categories, _too_many_categories]
    else:
        checks = [_other_decimal_mark, _too_many_categories, _gap_or_category]
        checks += [_unknown_order, _two_spellings]
    return next(filter(None, (check(column, field) for check in checks)), None)


def _words_among_numbers(column: Evidence, field: Field) -> Doubt | None:
    wrong = misfits(column.cells, field, column.decimal)
    words = list(dict.fromkeys(str(cell).strip() for cell in column.cells.distinct[wrong]))
    found = f"It has numbers, and also {listed(words)}."
    if len(words) > MOST_MARKS:
        return Doubt(f"{found} If all of those mark gaps, list them as gaps instead.", CARRY)
    question = f'{found} If that marks no gap, write kind = "carried" instead.'
    return Doubt(question, {"gaps": (*(field.gaps or ()), *words)}) if words else None


def _fractions(column: Evidence, field: Field) -> Doubt | None:
    numbers = column.numbers[column.known(field.gaps)]
    if field.kind == "integer" and (fractions := numbers[numbers % 1 > 0].tolist()):
        return Doubt(f"It has {spelled(fractions[0])}, which is no integer.", {"kind": "number"})
    return None


def _sentinels(column: Evidence, field: Field) -> Doubt | None:
    known, (low, high) = column.known(field.gaps), field.bounds or (np.inf, -np.inf)
    suspects = sentinels(column.numbers[known], column.cells.counts[known])
    found = [value for value in suspects if not low <= value <= high]
    question = (
        f"{listed(found)} stands far apart and repeats, as the mark of a gap does. If it is a true "
        "value, take it out of gaps."
    )
    return Doubt(question, {"gaps": (*(field.gaps or ()), *found)}) if found else None


def _unlisted_categories(column: Evidence, field: Field) -> Doubt | None:
    others = dict.fromkeys(column.cells.names(misfits(column.cells, field, column.decimal)))
    question = f"It also has {listed(list(others))}. Put each in its place, or list it as a gap."
    return Doubt(question, {"categories": (*(field.categories or ()), *others)}) if others else None


def _too_many_categories(column: Evidence, field: Field) -> Doubt | None:
    count = len(field.categories or ())
    question = f"It has {count:,} categories, and the limit is {MOST_CATEGORIES}."
    return Doubt(question, CARRY) if count > MOST_CATEGORIES else None


def _other_decimal_mark(column: Evidence, field: Field) -> Doubt | None:
    known, other = column.known(field.gaps), "," if column.decimal == "." else "."
    if column.stated.kind or known.sum() <= FEW or not np.isnan(column.numbers[known]).any():
        return None
    question = f'Its decimal mark is "{other}", unlike that of other columns. Save them alike.'
    return None if np.isnan(column.cells.numbers(other)[known]).any() else Doubt(question, CARRY)


def _gap_or_category(column: Evidence, field: Field) -> Doubt | None:
    """Among words, NA may be North America, or "not applicable". Ask where a sign says so."""
    cells, known = column.cells, column.known(field.gaps)
    words = cells.among(WORDS) & ~known & column.known(column.declared.gaps)
    if column.stated.gaps is not None or not (
        words.any() and np.isnan(column.numbers[known]).any()
    ):
        return None
    if cells.counts[cells.empty].any():
        sign = "other cells are empty"
    elif cells.matching("NA").any() and cells.matching("[A-Z]{2,3}")[known].all():
        sign = "the other values are codes like it"
    elif cells.counts[words].sum() > COMMON * cells.counts.sum():
        sign = "it is so common"
    else:
        return None
    found, gaps = list(dict.fromkeys(cells.texts[words])), field.gaps or ()
    question = (
        f"{listed(found)} may be one of the categories, as {sign}. If it is a gap, write "
        f"gaps = {spelled(gaps)}."
    )
    return Doubt(question, {"gaps": tuple(mark for mark in gaps if mark not in found)})


def _unknown_order(column: Evidence, field: Field) -> Doubt | None:
    if field.kind == "ordered" and np.isnan(column.numbers[column.known(field.gaps)]).any():
        question = "Put its categories in order, from the lowest to the highest."
        return Doubt(question, {"categories": field.categories})
    return None


def _two_spellings(column: Evidence, field: Field) -> Doubt | None:
    """Male and male are one category, but the genotypes AA and Aa are two."""
    seen: dict[str, str] = {}
    for name in () if column.stated.kind else field.categories or ():
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        if (other := seen.setdefault(plain, name)) != name:
            question = (
                f"It has both {spelled(other)} and {spelled(name)}. This keeps them apart. If they "
                "are one category, spell them alike."
            )
            return Doubt(question, {"kind": "category"})
    return None
