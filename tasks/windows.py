"""The 3x3 windows over which the `patch` score compares two completions."""

import numpy as np
from numpy.typing import NDArray

import harness


def local_distances(squares: NDArray[np.float32], scored: harness.Mask) -> NDArray[np.floating]:
    """For each image, the mean over its windows of the fourth root of their mean squared gap.

    A window is centred on each pixel, spans all channels, is cut at the border, and is weighted by
    its number of scored values.

    Args:
        squares: (scored value, pair), with the values of all images end to end.
        scored: (image, channel, row, column).

    Returns:
        (image, pair), with 0 for an image that has nothing scored.
    """
    from scipy.sparse import csc_array, csr_array  # `harness list` loads this module

    images, _, rows, columns = scored.shape
    per_pixel = np.pad(scored.sum(1, np.int32), [(0, 0), (1, 1), (1, 1)])
    by_row = per_pixel[:, :-2] + per_pixel[:, 1:-1] + per_pixel[:, 2:]
    # (image, row, column) of the centre, in a frame of empty windows that spares a border test.
    sizes = np.zeros_like(per_pixel)
    sizes[:, 1:-1, 1:-1] = by_row[..., :-2] + by_row[..., 1:-1] + by_row[..., 2:]
    used = np.flatnonzero(sizes)
    number = np.full(sizes.size, len(used), np.int32)  # the frame shares one last number
    number[used] = np.arange(len(used))

    places = np.arange(sizes.size, dtype=np.int32).reshape(images, 1, rows + 2, columns + 2)
    centres = np.broadcast_to(places[..., 1:-1, 1:-1], scored.shape)[scored]
    around = np.add.outer(np.arange(-1, 2) * (columns + 2), np.arange(-1, 2)).ravel()
    windows = number.take(centres[:, None] + around).ravel()
    starts = np.arange(0, len(windows) + 1, len(around), dtype=np.int32)
    membership = (np.ones(len(windows), np.float32), windows, starts)
    sums = (csc_array(membership, (len(used) + 1, len(centres))) @ squares)[:-1]

    roots = np.sqrt(np.sqrt(sums, out=sums), out=sums)
    weights = sizes.ravel()[used].astype(np.float32) ** 0.75  # size * (1 / size) ** (1 / 4)
    firsts = used.searchsorted(np.arange(images + 1) * sizes[0].size)
    totals = csr_array((weights, np.arange(len(used)), firsts), (images, len(used))) @ roots
    return totals / sizes.sum((1, 2)).clip(1)[:, None]
