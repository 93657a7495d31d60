"""Which stored values are black and white, and the way to and from 8-bit grey."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...errors import UsageError
from .stacks import Pixels, Stack

Span = tuple[float, float]  # black, white

WHITES = (1, 255, 65535)
OVERSHOOT = 0.002  # of the span, which rounding may add to floats
DIMMEST = 1 / 8  # of white: data with nothing brighter may well have another scale
MOST_CONTRAST = 32  # between the ranges of two parts
ENDS = 4
SAMPLED = 2**16  # values of a stack, among which a mark of gaps is sure to turn up
BLOCK = 2**22  # values that are converted at a time


class Scale:
    """Learns the span of one type of value in one part, from all its known pixels."""

    def __init__(self, first: Stack, dtype: np.dtype, given: Span | None) -> None:
        self.first, self.dtype, self.given = first, dtype, given
        self.ends = np.empty(0)  # some of its lowest and its highest distinct values

    def note(self, pixels: Pixels) -> None:
        values = pixels.values
        if not pixels.known.all():
            values = values[np.broadcast_to(pixels.known, values.shape)]
        if values.size:
            sample = values.flat[:: values.size // SAMPLED | 1]
            found = np.unique(
                np.concatenate([self.ends, np.unique(sample), [values.min(), values.max()]])
            )
            self.ends = np.delete(found, np.s_[ENDS : max(len(found) - ENDS, ENDS)])

    @property
    def low(self) -> float:
        return float(self.ends.min(initial=np.inf))

    @property
    def high(self) -> float:
        return float(self.ends.max(initial=-np.inf))

    @property
    def span(self) -> Span:
        """The narrowest usual one that holds the values so far."""
        whites = (white for white in WHITES if self.high <= white * (1 + OVERSHOOT))
        return self.given or (0, next(whites, WHITES[-1]))

    def __str__(self) -> str:
        return f"{self.dtype.name} values run from {self.low:g} to {self.high:g}"

    def check(self) -> None:
        (black, white), low, high = self.span, self.low, self.high
        if low == -np.inf or high == np.inf:
            raise UsageError(f"Its {self}. Mark missing pixels with NaN, not with infinity.")
        margin = OVERSHOOT * (white - black) * (self.dtype.kind == "f")
        outside = low < black - margin or high > white + margin
        if (outside or not self.given) and (marks := self._marks(margin)):
            options = " ".join(f"--missing-value={_exactly(mark)}" for mark in marks)
            raise UsageError(
                f"Its {self}, and {_exactly(marks[0])} stands apart from the rest, as the mark of "
                f"a gap does. If it is one, give {options}. "
                "Only if it is a true shade, state the range of the values."
            )
        if self.given and outside:
            raise UsageError(f"Its {self}, which is outside --value-range {black:g},{white:g}.")
        deep = self.dtype.name == "uint16"
        unusual = (white == 65535 and self.dtype.kind == "f") or (white == 255 and deep)
        dim = white > 1 and high < white * DIMMEST
        if not self.given and (outside or unusual or dim):
            raise UsageError(
                f"Its {self}, so it is unclear what is black and what is white. Name any value "
                "that marks a gap with --missing-value. If there is none, give --value-range, "
                f"such as --value-range={min(low, 0):g},{high:g}."
            )

    def _marks(self, margin: float) -> list[float]:
        """The values that lie apart from all the others: a few below black, or one far above."""
        ends = self.ends.tolist()
        below = [value for value in ends if value < self.span[0] - margin]
        if 0 < len(below) < min(ENDS, len(ends) - 1):
            return below
        return ends[-1:] if len(ends) > 2 and 0 < ends[-2] < ends[-1] * DIMMEST else []


def check_scales(scales: list[Scale]) -> None:
    """Refuse a scale that is unclear, and parts whose scales differ."""
    telling = [scale for scale in scales if scale.high > 0 or scale.low < 0]
    for scale in telling:
        scale.check()
    for one, other in itertools.permutations(telling, 2):
        black, arrays = one.span[0], bool(one.first.member.header)
        # A picture's format gives its depth, so pictures of several depths go together.
        if (arrays or one.dtype == other.dtype) and (
            one.span != other.span
            or one.high - black > MOST_CONTRAST * (other.high - black)
            or (one.low < -OVERSHOOT * one.high and other.low == 0 and other.high > 0)
        ):
            raise UsageError(
                f"Its parts are on different scales: in {one.first} the {one}, and in "
                f"{other.first} the {other}. Save them on one scale."
            )
    for blank in (scale for scale in scales if telling and scale not in telling):
        blank.given = next((s.span for s in telling if s.dtype == blank.dtype), blank.given)


def _exactly(value: float) -> str:
    return repr(value).removesuffix(".0")


def to_grey(pixels: Pixels, span: Span) -> NDArray[np.uint8]:
    """Unknown pixels become 0, so that nothing later can depend on what they held."""
    values, (black, white) = pixels.values, span
    known = np.broadcast_to(pixels.known, values.shape)
    grey = np.empty(values.shape, np.uint8)
    step = max(BLOCK // values[0].size, 1)
    for rows in (slice(start, start + step) for start in range(0, len(values), step)):
        part = values[rows]
        if part.dtype.kind in "iu" and span in ((0, 255), (0, 65535)):
            part = part >> 8 if white > 255 else part
        else:
            shades = (np.where(known[rows], part, black).astype(float) - black) / (white - black)
            part = np.rint(255 * shades.clip(0, 1))
        grey[rows] = part * known[rows]
    return grey


def from_shades(shades: NDArray[Any], span: Span, dtype: np.dtype) -> NDArray[Any]:
    """Shades in [0, 1] as a file would store them."""
    values = span[0] + shades * (span[1] - span[0])
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)


def quantised(grey: NDArray[np.uint8], levels: int) -> NDArray[np.uint8]:
    return grey if levels == 256 else (np.arange(256) * levels // 256).astype(np.uint8)[grey]


def greys_of_levels(stacks: Sequence[tuple[NDArray[np.uint8], Mask]], levels: int) -> NDArray[Any]:
    """What each level stands for, as (channel, level): the mean of its known greys, if any."""
    level_of = quantised(every := np.arange(256, dtype=np.uint8), levels)
    tables = []
    for channel in range(stacks[0][0].shape[1]):
        counts = np.zeros(256)
        for grey, known in stacks if levels < 256 else ():
            step = max(BLOCK // grey[0].size, 1)
            for rows in (np.s_[at : at + step, channel] for at in range(0, len(grey), step)):
                counts += np.bincount(grey[rows][known[rows]], minlength=256)
        sums, sizes = (np.bincount(level_of, weights) for weights in (counts * every, counts))
        tables.append(np.where(sizes > 0, sums / sizes.clip(1), np.linspace(0, 255, levels)))
    return np.array(tables)
