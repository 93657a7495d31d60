"""Completes pictures of any size with a model of small tiles. Arrays are (channel, row, column)."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from ....contract.completions import Completions
from ....contract.examinee import Examinee
from ....contract.examples import Mask, chunk_size
from ....contract.filler import Filler
from ....contract.queries import PREDICT, SAMPLE
from ..images import Images
from ..resizing import interpolated

FINE_BELOW = 2**19  # pixels in holes. Up to so many, sixteen tiles cover each, and beyond it four.

Index = tuple[slice, NDArray[np.intp], NDArray[np.intp]]  # picks (channel, tile, row, column)


class Tiled(Filler):
    """A model of tiles, wrapped so that it fills whole pictures.

    A mean blends overlapping tiles. A draw is made tile by tile, each given those before it.
    The depths of a hole, from which no tile reaches a known pixel, are first filled at half the
    size, and that stands in for them.
    """

    def __init__(self, model: Examinee, side: int, levels: int) -> None:
        super().__init__(model)
        self._side, self._levels = side, levels

    def _fill_chunk(self, shown: Images, wanted: Mask, draws: int) -> Completions:
        pictures = [
            one for one in zip(shown.values, shown.observed, wanted, strict=True) if one[2].any()
        ]
        drawn = np.empty((draws if self.model.offers(SAMPLE) else 0, wanted.sum()), np.uint8)
        means, start = [], 0
        for values, known, holes in pictures:
            span = np.s_[start : (start := start + holes.sum())]
            for one in drawn:
                one[span] = self.draw(values, known, holes)[holes]
            if self.model.offers(PREDICT):
                means.append(self.mean(values, known, holes)[holes])
        return Completions(drawn, np.concatenate(means) if means else None)

    def mean(self, values: NDArray[np.uint8], known: Mask, wanted: Mask) -> NDArray[np.float32]:
        """Return the expected picture in [0, 1]. Only the `wanted` values mean anything."""
        side, (values, deep) = self._side, self._depths(values, known, wanted, drawn=False)
        stride = max(side // (4 if (~known[0]).sum() < FINE_BELOW else 2), 1)
        shown, holes = known | deep, _pixels(wanted)
        totals, weights = np.zeros(values.shape, np.float32), np.zeros(holes.shape, np.float32)
        window = np.square(np.outer(*[np.hanning(side + 2)[1:-1]] * 2))
        for corners in self._chunks(_corners(holes, side, stride, stride - side), len(values)):
            place = self._place(corners, holes.shape)
            # A tile counts by how much it was shown, since that is how well it can tell.
            trust = (0.01 + shown[place].mean((0, 2, 3))[:, None, None]) ** 2 * window
            means = self.model.ask(PREDICT, self._tiles(values, shown, place))
            inside = self._inside(corners, holes.shape) & holes[place[1:]]
            rows, columns = (np.broadcast_to(one, inside.shape)[inside] for one in place[1:])
            np.add.at(weights, (rows, columns), trust[inside].astype(np.float32))
            for total, mean in zip(totals, means.swapaxes(0, 1), strict=True):
                np.add.at(total, (rows, columns), (trust * mean)[inside].astype(np.float32))
        return np.divide(totals, weights, out=totals, where=holes)

    def draw(self, values: NDArray[np.uint8], known: Mask, wanted: Mask) -> NDArray[np.uint8]:
        """Return one draw. Each tile settles its middle, in four turns of middles lying apart."""
        (values, deep), middle = self._depths(values, known, wanted, drawn=True), self._side // 2
        margin, open_, holes = (self._side - middle) // 2, ~known, _pixels(wanted)
        central = np.zeros((self._side,) * 2, bool)
        central[margin : margin + middle, margin : margin + middle] = True
        every = _corners(holes, middle, middle, 0)
        for turn in itertools.product(range(2), repeat=2):
            own, shown = every[(every // middle % 2 == turn).all(1)] - margin, ~open_ | deep
            for corners in self._chunks(own, len(values)):
                place = self._place(corners, holes.shape)
                due = open_[place] & central & self._inside(corners, holes.shape)
                tiles = self._tiles(values, shown, place).keep(~due.swapaxes(0, 1))
                drawn = self.model.ask(SAMPLE, tiles, 1)[0].swapaxes(0, 1)
                channels = np.arange(len(values))[:, None, None, None]
                where = tuple(
                    np.broadcast_to(one, due.shape)[due] for one in (channels, *place[1:])
                )
                values[where], open_[where] = drawn[due], False
        return values

    def _depths(
        self, values: NDArray[np.uint8], known: Mask, wanted: Mask, drawn: bool
    ) -> tuple[Any, Mask]:
        """Return a copy of the values with stand-ins for the depths, and where those are."""
        deep = depths(known, self._side)
        if not (deep & wanted).any() or max(deep.shape) <= self._side:
            return values.copy(), np.zeros_like(deep)
        half, seen = halved(values, known)
        white = self._levels - 1
        filled = (
            self.draw(half, seen, ~seen)
            if drawn
            else np.where(seen, half, white * self.mean(half, seen, ~seen))
        )
        stand_ins = interpolated(filled[None], tuple(2 * side for side in half.shape[1:]))[0]
        values = values.copy()
        values[:, deep] = stand_ins[:, : deep.shape[0], : deep.shape[1]][:, deep].round()
        return values, deep

    def _chunks(self, corners: NDArray[np.intp], channels: int) -> Iterator[NDArray[np.intp]]:
        size = chunk_size(Images(np.zeros((1, channels, self._side, self._side), np.uint8)))
        return (corners[rows] for rows in self.model.chunks(len(corners), "filling", size))

    def _place(self, corners: NDArray[np.intp], size: tuple[int, ...]) -> Index:
        """Return the index of these tiles. Beyond its edges the picture is mirrored."""
        lines = corners.T[..., None] + np.arange(self._side)  # (axis, tile, step)
        lengths = np.reshape(size, (2, 1, 1))
        rows, columns = np.minimum(lines % (2 * lengths), (-1 - lines) % (2 * lengths))
        return np.s_[:], rows[:, :, None], columns[:, None]

    def _inside(self, corners: NDArray[np.intp], size: tuple[int, ...]) -> Mask:
        lines = corners.T[..., None] + np.arange(self._side)
        rows, columns = (lines >= 0) & (lines < np.reshape(size, (2, 1, 1)))
        return rows[:, :, None] & columns[:, None]

    def _tiles(self, values: NDArray[np.uint8], shown: Mask, place: Index) -> Images:
        return Images(values[place].swapaxes(0, 1), shown[place].swapaxes(0, 1), self._levels)


def depths(known: Mask, side: int) -> Mask:
    """Return the pixels from which no tile reaches a known one, in one picture or several."""
    return ~maximum_filter(known.any(-3), side - 1, axes=(-2, -1))


def halved(values: NDArray[np.uint8], known: Mask) -> tuple[NDArray[np.uint8], Mask]:
    """Return pictures at half their size, where a pixel is known if any of its four was."""
    totals, counts = _pooled(values), _pooled(known)
    return (totals / counts.clip(1)).round().astype(np.uint8), counts > 0


def _pixels(mask: Mask) -> Mask:
    return np.asarray(mask.any(0))


def _corners(holes: Mask, side: int, stride: int, start: int) -> NDArray[np.intp]:
    """Return (square, axis): the top left of each square of a grid that meets a hole."""
    padded = np.pad(holes, (-start, 0))
    meets = maximum_filter(padded, side, mode="constant", origin=-(side // 2))
    return np.argwhere(meets[::stride, ::stride]) * stride + start


def _pooled(array: NDArray[Any]) -> NDArray[np.uint16]:
    """Sum over squares of 2x2."""
    even = np.pad(array, [(0, 0)] * (array.ndim - 2) + [(0, n % 2) for n in array.shape[-2:]])
    pairs = even[..., ::2, :].astype(np.uint16) + even[..., 1::2, :]
    return pairs[..., ::2] + pairs[..., 1::2]
