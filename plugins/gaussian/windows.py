"""Square windows, through which `mixture` learns and fills images that are too large for it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import harness

from ..shared.photographs import are_photographs, turned

MARGIN_SHARE = 6  # a window's side over that of its margin, which informs and is not filled
SYMMETRIES = 8
BATCHES = 64  # of windows that are turned alike


def sampled(
    images: harness.Images, size: tuple[int, int], count: int, rng: np.random.Generator
) -> harness.Images:
    """Return up to `count` windows at random: the complete ones, if there are enough.

    Those of photographs are also turned and mirrored, since ones that overlap add little.
    """
    whole = images.observed.all(1)
    for axis, side in enumerate(size, 1):
        whole = sliding_window_view(whole, side, axis).all(-1)
    enough = whole.sum() >= images.values.shape[1] * size[0] * size[1]
    usable, copies = np.flatnonzero(whole | ~enough), SYMMETRIES if are_photographs(images) else 1
    chosen = rng.choice(copies * len(usable), min(count, copies * len(usable)), replace=False)
    places = np.unravel_index(usable[chosen // copies], whole.shape)
    windows = images.holding(
        *(_views(one, size)[places] for one in (images.values, images.observed))
    )
    if copies == 1:
        return windows
    parts = [turned(windows[first::BATCHES], rng) for first in range(min(BATCHES, len(windows)))]
    return images.holding(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.observed for part in parts]),
    )


def filled(
    images: harness.Images,
    size: tuple[int, int],
    fill: Callable[[NDArray[Any], harness.Mask], NDArray[Any]],
) -> NDArray[Any]:
    """Return the shades, completed one window after another by `fill(shades, observed)`.

    The next window of an image is the one with most hidden values inside its margin. Only those are
    kept, and later windows take them as known. There is no margin at the image's edge.
    """
    shades, observed = images.scaled(), images.observed.copy()
    cores = [_cores(*sides) for sides in zip(shades.shape[2:], size, strict=True)]
    while len(left := np.flatnonzero(~observed.all((1, 2, 3)))):
        counts = cores[0] @ (~observed[left]).sum(1, np.float32) @ cores[1].T
        tops, lefts = np.unravel_index(counts.reshape(len(left), -1).argmax(1), counts.shape[1:])
        places = left, tops, lefts
        down = np.take_along_axis(cores[0][tops], tops[:, None] + np.arange(size[0]), 1)
        across = np.take_along_axis(cores[1][lefts], lefts[:, None] + np.arange(size[1]), 1)
        core = down[:, None, :, None] & across[:, None, None, :]
        before, known = _views(shades, size)[places], _views(observed, size)[places]
        _views(shades, size, True)[places] = np.where(core & ~known, fill(before, known), before)
        _views(observed, size, True)[places] = known | core
    return shades


def _views(array: NDArray[Any], size: tuple[int, int], writeable: bool = False) -> NDArray[Any]:
    """Return every window of some images, as (image, top, left, channel, row, column)."""
    return np.moveaxis(sliding_window_view(array, size, (2, 3), writeable=writeable), 1, 3)


def _cores(length: int, side: int) -> harness.Mask:
    """Return (start, pixel): which pixels along an axis a window that starts there may fill."""
    starts, margin = np.arange(length - side + 1)[:, None], side // MARGIN_SHARE
    firsts = np.where(starts > 0, starts + margin, 0)
    ends = np.where(starts < length - side, starts + side - margin, length)
    return (firsts <= np.arange(length)) & (np.arange(length) < ends)
