"""The Cholesky factor of a band matrix with a border, in time and memory linear in its size.

The lower triangle is stored column after column. Column j starts at `offsets[j]`, with the rows
from j up to `ends[j]`, which never falls. Its remaining entries are the rows from `borders[j]` on.
"""

import contextlib
from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function, and keep it on disk where some folder allows that."""
    kernel = njit(fastmath={"reassoc", "contract"}, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError, AttributeError):
        kernel.enable_caching()
    return kernel


@compiled
def subtract(target: Any, factor: float, source: Any) -> None:
    for at in range(len(source)):
        target[at] -= factor * source[at]


@compiled
def dot(some: Any, others: Any) -> float:
    total = 0.0
    for at in range(len(some)):
        total += some[at] * others[at]
    return total


@compiled
def _parts(entries: Any, offsets: Any, ends: Any, column: int) -> tuple[Any, Any]:
    """Return a column's entries in the band, from the diagonal down, and those in the border."""
    middle = offsets[column] + ends[column] - column
    return entries[offsets[column] : middle], entries[middle : offsets[column + 1]]


@compiled
def factorise(entries: Any, offsets: Any, ends: Any, borders: Any) -> None:
    """Replace a positive definite matrix by its Cholesky factor."""
    for column in range(len(ends)):
        scale = entries[offsets[column]] ** -0.5
        for at in range(offsets[column], offsets[column + 1]):
            entries[at] *= scale
        band, border = _parts(entries, offsets, ends, column)
        for at in range(1, len(band)):
            subtract(entries[offsets[column + at] :], band[at], band[at:])
            if len(border):
                subtract(entries[offsets[column + at + 1] - len(border) :], band[at], border)
        for at in range(len(border)):
            subtract(entries[offsets[borders[column] + at] :], border[at], border[at:])


@compiled
def solve_forward(factor: Any, offsets: Any, ends: Any, borders: Any, vector: Any) -> None:
    """Multiply a vector by the inverse of the factor, in place."""
    for column in range(len(ends)):
        band, border = _parts(factor, offsets, ends, column)
        vector[column] /= band[0]
        subtract(vector[column + 1 :], vector[column], band[1:])
        subtract(vector[borders[column] :], vector[column], border)


@compiled
def solve_backward(factor: Any, offsets: Any, ends: Any, borders: Any, vector: Any) -> None:
    """Multiply a vector by the inverse of the transposed factor, in place."""
    for column in range(len(ends) - 1, -1, -1):
        band, border = _parts(factor, offsets, ends, column)
        later = dot(band[1:], vector[column + 1 :]) + dot(border, vector[borders[column] :])
        vector[column] = (vector[column] - later) / band[0]


@compiled
def invert(factor: Any, offsets: Any, ends: Any, borders: Any, inverse: Any) -> None:
    """Fill zeros with the stored entries of the inverse matrix, by Takahashi's recursion."""
    for column in range(len(ends) - 1, -1, -1):
        band, border = _parts(factor, offsets, ends, column)
        new_band, new_border = _parts(inverse, offsets, ends, column)
        for at in range(1, len(band)):
            later = inverse[offsets[column + at] :][: len(band) - at]
            new_band[at] -= dot(later[1:], band[at + 1 :])
            subtract(new_band[at:], band[at], later)
            if len(border):
                later = inverse[offsets[column + at + 1] - len(border) :][: len(border)]
                new_band[at] -= dot(later, border)
                subtract(new_border, band[at], later)
        for at in range(len(border)):
            later = inverse[offsets[borders[column] + at] :][: len(border) - at]
            new_border[at] -= dot(later[1:], border[at + 1 :])
            subtract(new_border[at:], border[at], later)
        for at in range(offsets[column], offsets[column + 1]):
            inverse[at] /= band[0]
        new_band[0] = (1 / band[0] - dot(new_band, band) - dot(new_border, border)) / band[0]
