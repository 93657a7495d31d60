"""Finds the numbers that stand far apart and repeat, as the marks of gaps do: -99, -200, 9999."""

import re

import numpy as np
from numpy.typing import NDArray

from .scales import Floats

MOST_CODES = 3  # side by side, such as -9, -8 and -7
LEAST_CODE = 50  # a positive number below it is more likely a count, or an answer like 9
MANY = 10  # distinct values


def sentinels(values: Floats, counts: NDArray[np.intp]) -> list[float]:
    """Return the suspects among some values, given how often each occurs."""
    distinct, index = np.unique(values, return_inverse=True)
    totals, found = np.bincount(index, counts).astype(np.intp), []
    while ends := _suspect_end(distinct, totals):
        found += distinct[ends].tolist()
        distinct, totals = np.delete(distinct, ends), np.delete(totals, ends)
    return sorted(found)


def _suspect_end(distinct: Floats, counts: NDArray[np.intp]) -> list[int]:
    """Return the places of the lowest or highest few values, if they stand apart."""
    for size in range(1, min(MOST_CODES, len(distinct) - 2) + 1):
        low, high = (np.s_[:size], np.s_[size:]), (np.s_[-size:], np.s_[:-size])
        for end, rest in low, high:
            codes = distinct[end]
            adjoin = (np.diff(codes) == 1).all() and (codes[-1] < 0 or _is_nines(codes[-1]))
            if (
                counts[end].max() > 1
                and (size == 1 or adjoin)
                and _stands_apart(codes, distinct[rest])
            ):
                return list(range(len(distinct))[end])
    return []


def _stands_apart(codes: Floats, rest: Floats) -> bool:
    distance, span = max(rest[0] - codes[-1], codes[0] - rest[-1]), rest[-1] - rest[0]
    outermost, has_many = max(codes, key=abs), len(rest) >= MANY
    if 0 < outermost < LEAST_CODE or (outermost == 0 and not has_many):
        return False
    if _is_nines(outermost):
        return distance > max(span / 4, 1)
    if outermost % 1:
        return False
    is_only_negative = codes[-1] < 0 <= rest[0] and has_many and distance > 1
    return bool(is_only_negative or distance > (3 if outermost > 0 else 1.5) * span)


def _is_nines(value: float) -> bool:
    return bool(re.fullmatch(r"-?99+(\.9+)?", f"{value:.15g}"))
