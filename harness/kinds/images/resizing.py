"""Images at another size. Arrays are (image, channel, row, column)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...contract.examples import Mask

Size = tuple[int, ...]  # rows, columns

BLOCK = 2**22  # values that are summed at a time


def resized(grey: NDArray[np.uint8], known: Mask, size: Size) -> tuple[NDArray[np.uint8], Mask]:
    """Resize images and their mask. A new pixel is the mean, by area, of the known ones in it.

    One of which less than half is known stays unknown: its mean would say little of the rest.
    `grey` must be 0 where it is unknown.
    """
    if grey.shape[2:] == size:
        return grey, known
    whole = grey.shape[2] * grey.shape[3]
    areas: Any = whole if known.all() else _sums(known, size)
    means = np.rint(_sums(grey, size) / np.maximum(areas, 1)).astype(np.uint8)
    known = np.broadcast_to(2 * areas >= whole, means.shape)
    return means * known, known


def interpolated(shades: NDArray[Any], size: Size) -> NDArray[Any]:
    """Resize complete images by bilinear interpolation."""
    if shades.shape[2:] == size:
        return shades
    out = np.empty((*shades.shape[:2], *size), np.float32)
    for place in np.ndindex(shades.shape[:2]):
        plane = Image.fromarray(shades[place].astype(np.float32))
        out[place] = np.asarray(plane.resize((size[1], size[0]), Image.Resampling.BILINEAR))
    return out


def _sums(array: NDArray[Any], size: Size) -> NDArray[np.float64]:
    """Sum an array over each new pixel. The weights are whole numbers, so no rounding enters."""
    down, across = map(_overlaps, array.shape[2:], size)
    planes, sums = array.reshape(-1, *array.shape[2:]), np.empty((*array.shape[:2], *size))
    step = max(BLOCK // planes[0].size, 1)
    for start in range(0, len(planes), step):
        sums.reshape(-1, *size)[start : start + step] = down @ (
            planes[start : start + step] @ across.T
        )
    return sums


def _overlaps(old: int, new: int) -> NDArray[np.float64]:
    """Return (new, old): how much of each old pixel lies in each new one, times `new`."""
    starts, edges = np.arange(new)[:, None] * old, np.arange(old) * new
    return (np.minimum(starts + old, edges + new) - np.maximum(starts, edges)).clip(0).astype(float)
