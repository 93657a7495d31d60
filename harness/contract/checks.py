"""Checks of the arrays that models return."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import AnswerError


def checked_array(
    answer: Any, shape: tuple[int, ...], low: float = -np.inf, high: float = np.inf
) -> NDArray[np.float64]:
    """Return a copy of an answer of finite numbers, or raise `AnswerError`.

    Args:
        answer: What the model returned.
        shape: The shape that it must have.
        low: The least value allowed, give or take rounding.
        high: The largest.
    """
    return np.clip(_numbers(answer, shape, low, high), low, high, dtype=np.float64)


def checked_levels(answer: Any, shape: tuple[int, ...], levels: int) -> NDArray[np.uint8]:
    """Return a copy of an answer of integers or bools, or raise `AnswerError`.

    Args:
        answer: What the model returned.
        shape: The shape that it must have.
        levels: Its values must lie in 0..levels-1.
    """
    array = _numbers(answer, shape, 0, levels - 1)
    if array.dtype.kind == "f":
        raise AnswerError(f"returned {array.dtype}; expected integer levels 0..{levels - 1}.")
    return array.astype(np.uint8)


def checked_distributions(answer: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return a copy of an answer whose last axis sums to 1, or raise `AnswerError`.

    Args:
        answer: What the model returned.
        shape: The shape that it must have.
    """
    probabilities = checked_array(answer, shape, 0, 1)
    sums = probabilities.sum(axis=-1, keepdims=True)
    wrong = sums[np.abs(sums - 1) > 1e-4]
    if wrong.size:
        raise AnswerError(
            f"returned probabilities that sum to {wrong[0]:g} over the last axis; expected 1."
        )
    return probabilities / sums


def _numbers(answer: Any, shape: tuple[int, ...], low: float, high: float) -> NDArray[Any]:
    rounding = 1e-4
    array = np.asarray(answer)
    if array.dtype.kind not in "biuf":
        raise AnswerError(f"returned {type(answer).__name__}; expected an array of numbers.")
    if array.shape != shape:
        raise AnswerError(f"returned shape {array.shape}; expected {shape}.")
    if not np.isfinite(array).all():
        raise AnswerError("returned NaN or infinity.")
    if array.size and not low - rounding <= array.min() <= array.max() <= high + rounding:
        raise AnswerError(
            f"returned values in [{array.min():g}, {array.max():g}]; expected [{low:g}, {high:g}]."
        )
    return array
