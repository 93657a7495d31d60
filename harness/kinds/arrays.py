"""Checks and copies for the arrays that models are handed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError


def frozen_copy(values: Any, dtype: type) -> NDArray[Any]:
    array: NDArray[Any] = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def integers(values: Any, what: str, axes: tuple[str, ...]) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != len(axes) or array.dtype.kind not in "biu":
        raise UsageError(
            f"{what} must be integers of shape ({', '.join(axes)}), "
            f"not {array.dtype} {array.shape}."
        )
    return array


def check_range(array: NDArray[Any], what: str, count: int, unit: str) -> None:
    """Refuse all but 2 to 256 of the `unit`, and any entry that is not the number of one."""
    if not 2 <= count <= 256:
        raise UsageError(f"{what} have 2 to 256 {unit}, not {count}.")
    if array.size and not 0 <= array.min() <= array.max() < count:
        raise UsageError(
            f"{what} with {count} {unit} must lie in 0..{count - 1}, "
            f"not {array.min()}..{array.max()}."
        )
