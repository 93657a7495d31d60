"""Chooses the known pixels of a large picture that a model is checked on.

The real holes are cut into pieces. Each piece is copied to a known place whose surroundings
resemble its own, because an error depends on a hole's depth and on the roughness around it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ....contract.examples import Mask

USUAL_CHECKED, MOST_CHECKED = 10_000, 50_000  # grey pixels. Large holes need more than usual.
FEWEST_CHECKED, COPIES = 400, 8  # a hole gets more copies only to reach so many pixels
MOST_HIDDEN, MOST_SPECKLED = 0.25, 0.05  # shares of the known pixels
SHORTEST_PIECE, PIECE_IN_DEPTHS = 24, 8  # so long that its cut ends lend little support
FEWEST_SPECKS = 30  # that may be hidden, whatever their share
LARGEST_SPECK = 3  # pixels
PLACES = 96  # that are compared for each piece
MOST_PROBES = 300  # pixels of a piece, or of its ring, that places are compared by
RING = 3  # pixels around a piece
CROWDING = 8  # how much a difference in the unknown share counts, beside one in log roughness

Points = NDArray[np.intp]  # (axis, point)


def trial_holes(grey: NDArray[Any], known: Mask, share: float, rng: np.random.Generator) -> Mask:
    """Return the known values to hide in a picture (channel, row, column).

    Args:
        grey: The picture.
        known: Of its shape.
        share: The part of the whole check that falls to this picture.
        rng: Picks the places.
    """
    holes, scene = np.asarray(~known.all(0)), _Scene(grey, known, rng)
    seen = int(np.count_nonzero(~holes))
    room = min(MOST_HIDDEN * seen, MOST_CHECKED * share**0.5)
    if room < 1:
        return scene.hidden
    specks = _specks(holes)
    pieces = sorted(_pieces(holes & ~specks, int(room**0.5)), key=lambda one: -one.shape[1])
    sizes, total = np.array([one.shape[1] for one in pieces], int), int(holes.sum())
    typical = float(np.square(sizes).sum() / total)  # the size of the piece that a pixel is in
    wanted = share * max(USUAL_CHECKED / len(known) ** 0.5, COPIES * typical)
    copies = min(
        min(wanted, room) / total,
        max(COPIES, FEWEST_CHECKED / total),
        max(MOST_SPECKLED * seen, FEWEST_SPECKS) / max(int(specks.sum()), 1),
    )
    # What one piece gets too much or too little is made up by the next, which is of like size.
    owed = 0.0 if specks.any() else sizes[0] / 2
    for piece, size in zip(pieces, sizes, strict=True):
        owed += copies * size
        while owed > size / 2:
            scene.copy_piece(piece)
            owed -= size
    if specks.any():
        count = int(np.ceil(copies * np.count_nonzero(specks)))
        scene.copy_specks(rng.choice(np.argwhere(specks), count).T)
    return scene.hidden


def _specks(holes: Mask) -> Mask:
    """Return the holes that are checked pixel by pixel: tiny ones, and those of a dense scatter.

    A copy of a scatter on top of itself would make far deeper holes than the real ones.
    """
    labels = ndimage.label(holes)[0]
    specks = holes & (np.bincount(labels.ravel()) <= LARGEST_SPECK)[labels]
    if ndimage.binary_dilation(holes)[~holes].mean() < 0.5:
        return specks
    side = int(np.sqrt(np.log(1e-7) / np.log(holes.mean()))) | 1  # of a square that chance spares
    return holes & ~ndimage.maximum_filter(ndimage.minimum_filter(holes, side), side)


def _pieces(holes: Mask, longest: int) -> Iterator[Points]:
    """Yield each connected hole, cut up if it is much longer than it is deep."""
    labels, depths = ndimage.label(holes, np.ones((3, 3)))[0], ndimage.distance_transform_cdt(holes)
    for where in ndimage.value_indices(labels, ignore_value=0).values():
        side = max(SHORTEST_PIECE, PIECE_IN_DEPTHS * depths[where].max())
        points = np.array(where)
        yield from _cut(points, side if points.shape[1] <= longest**2 else min(side, longest))


def _cut(points: Points, side: int) -> list[Points]:
    """Cut a shape by an even grid whose cells have at most this side."""
    offsets = points - points.min(1, keepdims=True)
    extent = offsets.max(1, keepdims=True) + 1
    cells = offsets * -(-extent // side) // extent
    groups = ndimage.value_indices(cells[0] * extent[1] + cells[1])
    return [points[:, group] for (group,) in groups.values()]


class _Scene:
    """A picture in which trial holes are being placed. Its maps have a border of unknown pixels.

    Attributes:
        hidden: The known values that have been chosen so far.
    """

    def __init__(self, grey: NDArray[Any], known: Mask, rng: np.random.Generator) -> None:
        self.hidden, self._known, self._rng = np.zeros_like(known), known, rng
        self._size = np.array(known.shape[1:])[:, None]
        self._seen = np.pad(known.all(0), RING)
        self._free = self._seen.copy()  # known, and not yet hidden
        self._shade = np.pad(grey.mean(0, np.float32), RING)
        self._steps, self._pairs = np.zeros((2, *self._seen.shape), np.float32)
        for axis in 0, 1:
            both = self._seen & np.roll(self._seen, 1, axis)
            self._steps += both * np.square(self._shade - np.roll(self._shade, 1, axis))
            self._pairs += both
        self._least = 1e-3 * self._steps.sum() / max(self._pairs.sum(), 1) + 1e-12

    def copy_piece(self, piece: Points) -> None:
        """Hide a piece's shape where it fits best. If it fits nowhere, hide its quarters."""
        low, high = piece.min(1, keepdims=True), piece.max(1, keepdims=True)
        reach = 2 * (high - low).max() + 12
        shifts = self._rng.integers(-low, self._size - high, (2, PLACES))
        near = self._rng.integers(-reach, reach + 1, (2, PLACES // 2))
        shifts[:, : PLACES // 2] = near.clip(-low, self._size - high - 1)
        ring, body = (self._some(one) + RING for one in (_ring(piece), piece))
        moved = tuple(ring[:, None] + shifts[..., None])  # rows and columns, by (place, point)
        covered = 1 - self._free[*(body[:, None] + shifts[..., None])].mean(1)
        crowding = covered + abs(self._free[moved].mean(1) - self._seen[*ring].mean())
        unlike = np.square(self._traits(moved) - self._traits(tuple(ring[:, None]))).sum(0)
        best = np.argmin(np.sqrt(unlike) + CROWDING * crowding)
        if crowding[best] < 0.5 or ((high - low).max() < RING and covered[best] < 1):
            self._hide(piece, piece + shifts[:, [best]])
        elif self._seen[*ring].mean() < 0.5 and covered.min() < 0.25:  # it is part of a larger hole
            self._hide(piece, piece + shifts[:, [np.argmin(abs(covered - 0.1))]])
        elif (high - low).max() >= RING:
            for quarter in _cut(piece, (high - low).max() // 2 + 1):
                self.copy_piece(quarter)

    def copy_specks(self, specks: Points) -> None:
        """Hide a known pixel near each of these, with surroundings as rough as its own."""
        ring = np.ones((2 * RING + 1,) * 2, np.float32)
        ring[RING - 1 : RING + 2, RING - 1 : RING + 2] = 0
        steps, pairs = (ndimage.correlate(one, ring) for one in (self._steps, self._pairs))
        roughness = np.log(steps / pairs.clip(1) + self._least)
        near = specks[..., None] + self._rng.integers(-12, 13, (2, specks.shape[1], PLACES // 4))
        near = near.clip(0, self._size[..., None] - 1)
        lonely = ~self._free[*(near + RING)].any(1)  # where hardly anything is known, any will do
        if lonely.any() and len(free := np.argwhere(self._free)):
            near[:, lonely, 0] = self._rng.choice(free, lonely.sum()).T - RING
        unlike = abs(roughness[*(near + RING)] - roughness[*(specks[..., None] + RING)])
        best = np.where(self._free[*(near + RING)], unlike, np.inf).argmin(1)
        self._hide(specks, near[:, np.arange(len(best)), best])

    def _traits(self, ring: tuple[Any, ...]) -> NDArray[Any]:
        """Return (trait, place): the logs of the roughness and of the contrast along a ring."""
        seen, shade = self._seen[ring], self._shade[ring]
        counts = seen.sum(1, keepdims=True).clip(1)
        centred = seen * (shade - (seen * shade).sum(1, keepdims=True) / counts)
        roughness = self._steps[ring].sum(1) / self._pairs[ring].sum(1).clip(1)
        return np.log(np.stack([roughness, (centred**2 / counts).sum(1)]) + self._least)

    def _some(self, points: Points) -> Points:
        return points[:, self._rng.permutation(points.shape[1])[:MOST_PROBES]]

    def _hide(self, real: Points, copy: Points) -> None:
        """Hide the channels that are missing at the real pixels in their copies."""
        self.hidden[:, *copy] |= ~self._known[:, *real] & self._known[:, *copy]
        self._free[*(copy + RING)] = False


def _ring(piece: Points) -> Points:
    """Return the pixels around a piece, but for those that touch it: their slopes reach into it."""
    corner = piece.min(1, keepdims=True) - RING
    shape = np.zeros(np.ptp(piece, axis=1) + 2 * RING + 1, bool)
    shape[*(piece - corner)] = True
    ring = ndimage.maximum_filter(shape, 2 * RING + 1) & ~ndimage.maximum_filter(shape, 3)
    return np.argwhere(ring).T + corner
