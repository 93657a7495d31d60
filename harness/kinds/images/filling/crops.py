"""Parts of large pictures: tiles to learn from, and windows to check a model on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....contract.examples import Mask
from ..images import Images
from .tiles import depths, halved

MOST_TILE_PIXELS = 6_000_000  # in all the tiles together
AROUND_HOLES = 0.05  # the share of the tiles that is put on holes, which lend their shapes
SHRUNK_SHARE = 0.12  # the tiles of each smaller size, as a share of those at full size
DEEP_SHARE = 0.02  # of the holes. Fewer pixels in their depths are not worth learning for.
WINDOW, WINDOWS = 512, 12

Window = tuple[int, int, Any]  # a stack, an image in it, and the slices of its rows and columns


def halvings_for(masks: Sequence[Mask], side: int) -> int:
    """Return how often pictures are halved before tiles reach nearly all of their holes."""
    count = 0
    while masks := [mask for mask in masks if max(mask.shape[2:]) > side]:
        deep = sum(np.count_nonzero(depths(mask, side)) for mask in masks)
        if deep <= DEEP_SHARE * sum(np.count_nonzero(~mask.any(1)) for mask in masks):
            break
        masks, count = [halved(mask.view(np.uint8), mask)[1] for mask in masks], count + 1
    return count


def training_tiles(stacks: Sequence[Images], side: int, halvings: int) -> Images:
    """Cut tiles at random places, and mirror and turn them at random.

    Some come from the pictures at half their size, a quarter and so on. The depths of a large hole
    are filled at those sizes, where a tile varies far more than it does at the full one.
    """
    rng, levels = np.random.default_rng(0), stacks[0].levels
    pixels = sum(int(stack.observed[:, 0].sum()) for stack in stacks)
    total = min(MOST_TILE_PIXELS // side**2, pixels // 2)
    parts = _cut(stacks, side, total, rng)
    for _ in range(halvings):
        stacks = [Images(*halved(one.values, one.observed), levels) for one in stacks]
        parts += _cut(stacks, side, round(SHRUNK_SHARE * total), rng)
    values, known = map(np.concatenate, zip(*parts, strict=True))
    mirrored, flipped, turned = rng.random((3, len(values))) < 0.5
    for array in values, known:
        array[mirrored] = array[mirrored, ..., ::-1]
        array[flipped] = array[flipped, :, ::-1]
        array[turned] = array[turned].swapaxes(2, 3)
    return Images(values, known, levels)[rng.permutation(np.flatnonzero(known.any((1, 2, 3))))]


def _cut(stacks: Sequence[Images], side: int, total: int, rng: np.random.Generator) -> list[Any]:
    """Return the values and the masks of so many tiles, from each stack that is large enough."""
    usable = [stack for stack in stacks if min(stack.values.shape[2:]) >= side]
    pixels = np.array([stack.observed[:, 0].sum() for stack in usable])
    if not pixels.any():
        return []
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
    return parts


def windows(masks: Sequence[Mask], rng: np.random.Generator) -> Iterator[tuple[Window, float]]:
    """Yield some windows around the holes of these stacks, each with the share that it stands for.

    A window is at least half known, unless it is the whole picture.
    """
    images = [(number, image) for number, mask in enumerate(masks) for image in range(len(mask))]
    holes = np.concatenate([np.count_nonzero(~mask, (1, 2, 3)) for mask in masks])
    # Evenly spaced among all the holes, so that no picture gets more than its due by chance.
    chosen = holes.cumsum().searchsorted((np.arange(WINDOWS) + 0.5) / WINDOWS * holes.sum())
    for at, count in Counter(chosen.tolist()).items():
        number, image = images[at]
        known, found = masks[number][image], []
        for pixel in rng.choice(np.flatnonzero(~known.all(0)), count):
            side = WINDOW
            while side < max(known.shape) and known[around(known, pixel, side)].mean() < 0.5:
                side *= 2
            found.append(around(known, pixel, side if 1.5 * side < max(known.shape) else 2 * side))
        for place, window in enumerate(found):
            if window not in found[:place]:
                yield (number, image, window), found.count(window) / WINDOWS


def around(known: Mask, pixel: Any, side: int) -> tuple[slice, ...]:
    """Return the index of a square around a pixel, moved so that it stays inside the picture."""
    size = np.array(known.shape[1:])
    starts = (np.unravel_index(pixel, size) - np.array(side // 2)).clip(0, (size - side).clip(0))
    return np.s_[:], *(slice(start, start + side) for start in starts.tolist())
