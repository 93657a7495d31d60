"""Parts of large pictures: tiles to learn from, and windows to check a model on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....contract.examples import Mask
from ..images import Images

MOST_TILE_PIXELS = 6_000_000  # in all the tiles together
AROUND_HOLES = 0.05  # the share of the tiles that is put on holes, which lend their shapes
WINDOW, WINDOWS = 512, 6
CHECKED_SHARE, MOST_CHECKED = 0.04, 10_000  # of the known pixels; in number

Window = tuple[int, int, Any]  # a stack, an image in it, and the slices of its rows and columns


def training_tiles(stacks: Sequence[Images], side: int) -> Images:
    """At random places, mirrored and turned at random."""
    rng, usable = np.random.default_rng(0), [s for s in stacks if min(s.values.shape[2:]) >= side]
    pixels = np.array([stack.observed[:, 0].sum() for stack in usable])
    total = min(MOST_TILE_PIXELS // side**2, pixels.sum() // 2)
    parts = []
    for stack, count in zip(usable, rng.multinomial(total, pixels / pixels.sum()), strict=True):
        room = np.array(stack.observed[:, 0].shape) - [0, side - 1, side - 1]
        corners = rng.integers(room, size=(count, 3))
        if len(holes := np.flatnonzero(~stack.observed[:, 0])):
            chosen = rng.choice(holes, round(AROUND_HOLES * count))
            inside = np.transpose(np.unravel_index(chosen, stack.observed[:, 0].shape))
            corners[: len(chosen)] = inside - rng.integers([1, side, side], size=inside.shape)
        image, row, column = corners.clip(0, room - 1).T
        views = (
            sliding_window_view(a, (side, side), (2, 3)) for a in (stack.values, stack.observed)
        )
        parts.append([view[image, :, row, column] for view in views])
    values, known = map(np.concatenate, zip(*parts, strict=True))
    mirrored, flipped, turned = rng.random((3, len(values))) < 0.5
    for array in values, known:
        array[mirrored] = array[mirrored, ..., ::-1]
        array[flipped] = array[flipped, :, ::-1]
        array[turned] = array[turned].swapaxes(2, 3)
    tiles = Images(values, known, usable[0].levels)
    return tiles[rng.permutation(np.flatnonzero(known.any((1, 2, 3))))]


def checks(stacks: Sequence[Images], trained_on: bool) -> list[tuple[Window, Mask]]:
    """Some windows, each with the pixels that stay once holes from elsewhere are moved onto it."""
    rng = np.random.default_rng(0)
    holed = [
        (number, int(image))
        for number, stack in enumerate(stacks)
        for image in np.flatnonzero(~stack.observed.all((1, 2, 3)))
    ]
    pixels = sum(int(stack.observed[:, 0].sum()) for stack in stacks)
    room = min(MOST_CHECKED, CHECKED_SHARE * pixels if trained_on else np.inf)
    chosen = rng.permutation(holed)[: 50 * WINDOWS]
    found: list[tuple[Window, Mask]] = []
    for number, image in np.resize(chosen, (max(len(chosen), WINDOWS), 2)).tolist():
        known = stacks[number].observed[image]
        shapes = known[around(known, rng.choice(np.flatnonzero(~known.all(0))))]
        shapes = np.roll(shapes, rng.integers(shapes.shape[1:]).tolist(), (1, 2))
        window = around(known, rng.integers(known[0].size))
        # Holes are taken from the top down, until they cover this window's part of the room.
        covered = (known[window] & ~shapes).any(0).sum(1).cumsum()
        share = max(room / max(WINDOWS - len(found), 2), min(room, 200))
        shapes[:, covered.searchsorted(share) + 1 :] = True
        if count := (known[window] & ~shapes).any(0).sum():
            found.append(((number, image, window), shapes))
        if (room := room - count) <= 0:
            break
    return found


def around(known: Mask, pixel: Any, side: int = WINDOW) -> tuple[slice, ...]:
    size = np.array(known.shape[1:])
    starts = (np.unravel_index(pixel, size) - np.array(side // 2)).clip(0, (size - side).clip(0))
    return np.s_[:], *(slice(start, start + side) for start in starts.tolist())
