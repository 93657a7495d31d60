"""Images at another size. Arrays are (image, channel, row, column)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..data.images import Mask

Size = tuple[int, ...]  # rows, columns


def resized(grey: NDArray[np.uint8], known: Mask, size: Size) -> tuple[NDArray[np.uint8], Mask]:
    """A new pixel is the mean of those that it covers, and is known only if they all are."""
    if grey.shape[2:] == size:
        return grey, known
    means = _each_plane(grey, size, Image.Resampling.BOX)
    if known.all():
        return means, np.ones(means.shape, bool)
    known = _each_plane(~known, size, Image.Resampling.BOX, np.float32) == 0
    return means, np.broadcast_to(known, means.shape)


def interpolated(shades: NDArray[Any], size: Size) -> NDArray[Any]:
    if shades.shape[2:] == size:
        return shades
    return _each_plane(shades, size, Image.Resampling.BILINEAR, np.float32)


def _each_plane(
    array: NDArray[Any], size: Size, method: Image.Resampling, dtype: type = np.uint8
) -> NDArray[Any]:
    out: NDArray[Any] = np.empty((*array.shape[:2], *size), dtype)
    for place in np.ndindex(array.shape[:2]):
        out[place] = Image.fromarray(array[place].astype(dtype)).resize((size[1], size[0]), method)
    return out
